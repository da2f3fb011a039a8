//===- Search.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The search for the waits that remove a failure. It knows sites only by number
// and runs only through an oracle.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_BISECT_SEARCH_H
#define OMPSYNC_TOOL_BISECT_SEARCH_H

#include "Tool/Bisect/Evidence.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ompsync {

struct ProvocationTy {
  uint32_t DelayMs = 0;
  uint32_t Seed = 0;
};

enum class TrialKindTy : uint8_t {
  Plain,
  /// Every nowait stays deferred, with waits in the plugin alone.
  PluginWaits,
  /// The deferred sites are delayed, but then waited for.
  Control,
  /// The program as the user runs it, with nothing of ours.
  Untouched,
  /// The program with offload disabled.
  OnHostAlone,
  /// Everything is synchronized, and the settings ask for cures, or for none.
  Cured,
  /// A check, whose settings ask for the host's statements.
  Probed
};

/// These say how a run with offload disabled is changed, as bits of a set.
enum HostChangeTy : uint8_t {
  SkewedClocks = 1,
  RoundingUp = 2,
  /// Each team has one thread.
  OneThread = 4,
  /// This changes nothing but the name under which the run is kept.
  Repeated = 8
};

struct TrialTy {
  /// The sites that are not waited for.
  SiteSetTy Deferred;
  ProvocationTy Provocation;
  TrialKindTy Kind = TrialKindTy::Plain;
  /// Selectors that are waited at besides.
  std::vector<std::string> Callers = {};
  /// These are variables of the runtime. A list in one has an item on each
  /// line.
  std::map<std::string, std::string> Settings = {};
  /// The run is to say which of its cures have changed something.
  bool ListsCures = false;
  unsigned HostChanges = 0;

  /// Whether its output may be shown as the failing or the passing run.
  bool isKept() const { return Kind == TrialKindTy::Plain && Callers.empty(); }
};

struct ProgressTy {
  const char *Phase = "";
  size_t SitesLeft = 0;
  /// An estimate.
  unsigned RunsLeft = 0;
};

/// A trial that could not be run is no evidence, and ends the search.
enum class OutcomeTy : uint8_t { Pass, Fail, NotRun };

/// The values are the exit statuses.
enum class VerdictTy : uint8_t {
  Found = 0,
  NotReproduced = 3,
  FailsSynchronized = 4,
  Inconclusive = 5
};

struct WaitResultTy {
  VerdictTy Verdict = VerdictTy::Inconclusive;
  /// Where to wait. If inconclusive, what had been found but not confirmed.
  SiteSetTy Sites;
  /// If inconclusive, the smallest set whose deferral was last seen to fail.
  SiteSetTy Suspects;
  /// Runs in a row that passed with waits at Sites alone.
  unsigned NumConfirmations = 0;
  bool DoPluginWaitsSuffice = false;
  /// The longest delay that was tried.
  uint32_t MaxDelayMs = 0;
  /// A longer one was left out, for the time that it would take.
  bool HasSkippedDelays = false;
  /// A delay at which it fails even with every wait in place, or 0.
  uint32_t HarmfulDelayMs = 0;
  /// What last made it fail.
  ProvocationTy Provocation;
  /// If inconclusive, an estimate of the runs that were still needed.
  unsigned RunsLeft = 0;
  /// It failed for a while, and then would not again.
  bool HasFailureGone = false;
  /// It fails in each run without our runtime, and in none with it.
  bool FailsOnlyUntouched = false;
  /// If found, the other sites that were seen to race, too rarely to show.
  SiteSetTy Unproved;
};

struct ProblemTy {
  unsigned NumSites = 0;
  uint32_t MaxDelayMs = 0;
  /// The sites that a check saw in a race.
  SiteSetTy SeenRacing;
  bool HasNowait = true;
  /// If set, this says whether there is time for a run with a delay, while
  /// nothing hints at a race.
  llvm::function_ref<bool(uint32_t DelayMs)> HasTimeFor = nullptr;
};

using OracleTy =
    llvm::function_ref<OutcomeTy(const TrialTy &, const ProgressTy &)>;

/// Searches a program that has passed once with all its sites
/// synchronized.
///
/// A failure is proof and a pass is only a hint. So the search narrows the set
/// of *deferred* sites and moves only on a failure: bad luck costs runs, but
/// does not lead it to an innocent site. Passes decide only when to stop, and
/// are repeated to match the failure rate seen so far.
WaitResultTy search(const ProblemTy &Problem, OracleTy Oracle);

} // namespace ompsync

#endif // OMPSYNC_TOOL_BISECT_SEARCH_H
