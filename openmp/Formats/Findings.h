//===- Findings.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What `check` finds. The JSON of a finding is in docs/reference.md.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_FORMATS_FINDINGS_H
#define OMPSYNC_FORMATS_FINDINGS_H

#include "Formats/SiteList.h"
#include "Support/JSON.h"

#include <vector>

namespace llvm::omp::target::force_sync {

constexpr int FindingsVersion = 1;

/// Turns checking on: to "1", or to "quiet" to print nothing.
constexpr char CheckVariable[] = "OMP_SYNC_CHECK";
/// If this is false, no page of the host is protected.
constexpr char PagesVariable[] = "OMP_SYNC_PAGES";
/// Whether a check may pad allocations with guard zones.
constexpr char GuardsVariable[] = "OMP_SYNC_GUARDS";
/// Names the file of --suppress.
constexpr char SuppressVariable[] = "OMP_SYNC_SUPPRESS";

struct FrameTy {
  std::string File, Function;
  unsigned Line = 0, Column = 0;

  static FrameTy from(const LocationTy &Location) {
    return {Location.isKnown() ? Location.File.str() : "",
            Location.Function.str(), Location.isKnown() ? Location.Line : 0,
            Location.Column};
  }
  LocationTy getLocation() const { return {File, Function, Line, Column}; }

  /// "file:line", fit to be shown.
  std::string describe() const;

  static FrameTy fromJSON(const json::Object *Object);
  json::Object toJSON() const;
};

json::Array writeFrames(ArrayRef<FrameTy> Frames);
std::vector<FrameTy> readFrames(const json::Array *List);

struct SideTy : FrameTy {
  /// Its callers, the nearest first.
  std::vector<FrameTy> Stack;
  /// Where the user's code launches it, if it is a wrapper's directive.
  std::optional<FrameTy> Launch;

  const FrameTy &getLead() const { return Launch ? *Launch : *this; }

  static SideTy fromJSON(const json::Object *Object);
  json::Object toJSON() const;
};

/// An access that a kernel makes.
struct StatementTy : SideTy {
  bool IsWrite = false;
  /// This names the iteration or the thread that made it, if that matters.
  std::string By;
};

struct FindingRecordTy {
  std::string Kind, Variable;
  bool IsCertain = false, IsSuppressed = false;
  /// In a census, whether a process has printed it.
  bool IsShown = false;
  /// Correct programs have leads too. The higher, the more it says; 0 if it is
  /// not a lead.
  unsigned LeadScore = 0;
  uint64_t Count = 1;
  SideTy First, Second;
  /// The same cause has these second sides too, each with its variable.
  std::vector<std::pair<SideTy, std::string>> Others;
  std::optional<FrameTy> Wait;
  std::string Summary, Advice, Text;

  /// A replay gives these. The cause is one word that narrows the kind down.
  std::vector<StatementTy> Statements;
  std::optional<SideTy> Host;
  std::string Cause;
  /// The whole variable is the one element at fault.
  bool IsScalar = false;
  /// Which of its site's launches it was first seen in, from one, or zero.
  uint64_t LaunchNumber = 0;
  /// These are the numbers that only one kind has, under their keys.
  json::Object Details;

  /// The MPI ranks that had it.
  std::vector<int> Ranks;

  /// For a search: the exact selector of a race's nowait, and which of its
  /// tasks were seen to race, counted from one.
  std::string Selector;
  std::vector<uint64_t> Occurrences;

  /// Returns whether a side is at or called from one of \p Sites. Each selector
  /// that fits is marked as having matched.
  bool isMatchedBy(SiteListTy &Sites) const;

  bool isStrongerThan(const FindingRecordTy &Other) const {
    return std::tuple(IsCertain, !LeadScore, Host.has_value()) >
           std::tuple(Other.IsCertain, !Other.LeadScore,
                      Other.Host.has_value());
  }

  /// The same for the same two call stacks, in any process.
  std::string getKey() const;
  /// This is the same for findings that one fix ends, as those of one nowait.
  std::string getCause() const;
  /// The debug information has a file's whole path, and a directive the one
  /// that the compiler was given. This spells each file as a directive does.
  void unifySpellings();

  static FindingRecordTy fromJSON(const json::Object &Object);
  /// With \p ForSearch it has the fields that only a search needs.
  json::Object toJSON(bool ForSearch = false) const;
};

struct ReplayCountsTy {
  uint64_t NumKernels = 0, NumKernelsReplayed = 0;
  uint64_t NumLaunches = 0, NumLaunchesReplayed = 0;

  void add(const ReplayCountsTy &Other);
  static ReplayCountsTy fromJSON(const json::Object &Object);
  json::Object toJSON() const;
};

struct CheckCountsTy {
  uint64_t NumTasks = 0;
  /// After so many constructs the host had old bytes, and there was no time to
  /// watch for its reads of them.
  uint64_t NumUnwatched = 0;
};

/// What all the processes of a run have checked.
struct CoverageTy : CheckCountsTy {
  ReplayCountsTy Replay;
  /// Each of these says where a watch was lost, why, and what to do.
  std::vector<std::string> Gaps;
  /// These say what is never looked for on the runtime that the program had.
  std::vector<std::string> NotChecked;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_FORMATS_FINDINGS_H
