//===- CureSearch.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The search for the smallest set of cures that removes a failure. It runs only
// through an oracle.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_BISECT_CURESEARCH_H
#define OMPSYNC_BISECT_CURESEARCH_H

#include "Formats/Cures.h"
#include "Tool/Bisect/Search.h"
#include "Tool/Common/Command.h"

namespace ompsync {

/// These are the flags of `run`, as bits of a set.
enum CureFlagTy : uint8_t {
  ZeroFlag = 1,
  MirrorFlag = 2,
  SerialFlag = 4,
  OnHostFlag = 8
};
CureFlagTy getFlag(rt::CureKindTy Kind);

using CuresTy = std::vector<rt::CureRecordTy>;

struct CureTrialTy {
  /// These flags are given as "all".
  unsigned Everywhere = 0;
  CuresTy Cures;
  /// The cures are guesses, and the outcome is to say which have been applied.
  bool IsGuess = false;
  /// A run with no cure may look for the host's statement of each of these.
  CuresTy Probed = {};
};

/// These are the cures that would end some findings of the check.
struct HintTy {
  CuresTy Cures;
  /// Correct programs have such findings too.
  bool IsLead = false;
};

struct CureProblemTy {
  /// They are tried in this order.
  std::vector<HintTy> Hints;
  /// A run with no cure has passed.
  bool IsFlaky = false;
  /// This counts the runs so far, with those on the host.
  unsigned NumRuns = 1;
};

struct CureOutcomeTy {
  OutcomeTy Outcome;
  /// Of a trial with "all" or a guess, these cures have changed something.
  CuresTy Applied = {};
  std::string Failure = {};
};

struct CureFindingTy {
  enum EndingTy : uint8_t {
    NotSearched,
    Found,
    NothingHelps,
    /// The failure would not show again with no cure.
    FailureIsGone,
    OutOfRuns,
    /// The cure that helps only gives the rounding of the host.
    OnlyRounding
  };
  struct AttemptTy {
    unsigned Everywhere;
    size_t NumApplied;
    std::string Failure;
  };

  EndingTy Ending = NotSearched;
  CuresTy Cures;
  /// This many runs have passed with just those.
  unsigned NumConfirmations = 0;
  std::vector<AttemptTy> Attempts;
  /// These flags cure it as "all", though no list of cures does.
  unsigned OnlyEverywhere = 0;
};

using CureOracleTy =
    function_ref<CureOutcomeTy(const CureTrialTy &, const ProgressTy &)>;

/// Searches a program that has failed with everything synchronized.
///
/// The hints come first. Then each cure is applied everywhere, the lightest
/// first. If the failure goes, the set of cures that are *left out* is
/// narrowed, since only a failure is proof.
CureFindingTy searchForCures(const CureProblemTy &Problem, CureOracleTy Oracle);

} // namespace ompsync

#endif // OMPSYNC_BISECT_CURESEARCH_H
