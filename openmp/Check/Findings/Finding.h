//===- Finding.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A finding, as a detector hands it in and as the table keeps it.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_FINDINGS_FINDING_H
#define OMPSYNC_CHECK_FINDINGS_FINDING_H

#include "Core/CallStacks.h"
#include "Report/FindingWriter.h"
#include "Support/Text.h"

#include <functional>

namespace llvm::omp::target::force_sync {

enum class FindingKindTy : uint8_t {
#define FINDING_KIND(Id, Name) Id,
#include "Check/Findings/Kinds.def"
};

inline StringRef getName(FindingKindTy Kind) {
  static constexpr StringLiteral Names[] = {
#define FINDING_KIND(Id, Name) Name,
#include "Check/Findings/Kinds.def"
  };
  return Names[static_cast<size_t>(Kind)];
}

/// This tells findings apart before their lines are known.
struct FindingKeyTy {
  FindingKindTy Kind;
  PlaceTy First, Second;
  const NameTy *Variable;
  bool IsCertain;
  /// For a buffer that has no name, this is where it was made.
  SiteTy *Made = nullptr;
  bool IsLead = false;
  /// This is the statement of the host that has a part in it, if that was seen.
  CallStackTy *Host = nullptr;

  bool operator<(const FindingKeyTy &Other) const {
    auto Tie = [](const FindingKeyTy &Key) {
      return std::tie(Key.First.Site, Key.First.Stack, Key.Second.Site,
                      Key.Second.Stack, Key.Variable, Key.IsCertain, Key.IsLead,
                      Key.Kind, Key.Host);
    };
    return Tie(*this) < Tie(Other);
  }
};

struct FindingTy {
  FindingRecordTy Record;
  FindingWordsTy Words;
  /// This is the name of its data, or a stand-in, fit to be shown.
  std::string Data;
  /// If this is set, the finding is shown once it returns true, so that the
  /// report can name the wait that came too late.
  std::function<bool()> IsWaitedFor;
  /// A describer may call this to find the lines of a further place.
  std::function<SideTy(const PlaceTy &)> Describe;
};

/// Fills in the words, the summary and the advice of a finding whose places are
/// known. It runs later and without the lock, so it must own what it captures.
using DescriberTy = std::function<void(FindingTy &)>;

/// This says which time a finding was met.
struct SightingTy {
  /// Unless the first is zero, these stand for the two parties, so that one
  /// pair of tasks counts once.
  std::pair<uint64_t, uint64_t> Parties;
  /// Which of its site's tasks the first party is, from one, or zero.
  uint64_t Occurrence = 0;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_FINDINGS_FINDING_H
