//===- Cures.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A cure is an experiment that can make a failure go away. These are its kinds,
// and the record of one that has changed something in a run.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_FORMATS_CURES_H
#define OMPSYNC_FORMATS_CURES_H

#include "Formats/Findings.h"

namespace llvm::omp::target::force_sync {

/// The lightest come first.
enum class CureKindTy : uint8_t { Zero, Upload, Download, Serial, Host };
StringRef getName(CureKindTy Kind);

/// Returns the name by which a selector knows a variable: "grid.u" for
/// "grid.u[0:n]".
std::string getBaseName(StringRef Variable);

/// Holds a JSON list of uploads and downloads, for a check to find the host's
/// statement of each.
constexpr char ProbesVariable[] = "OMP_SYNC_PROBES";

struct CureRecordTy {
  CureKindTy Kind = CureKindTy::Zero;
  /// This is the kernel, or for zeros where the buffer was made.
  FrameTy Site;
  /// This selects that site and no other.
  std::string Selector;

  /// The rest is empty for a cure of a kernel. The variable has the name that
  /// it was mapped with, and perhaps another at the site.
  std::string Variable, NameAtSite;
  FrameTy Mapped;
  uint64_t Size = 0;
  bool IsGlobal = false;
  /// The host's memory was freed while it was mapped, and then used again.
  bool IsLeftOver = false;

  /// These say which bytes were carried the first time, and in which rank.
  uint64_t Offset = 0, NumBytes = 0;
  int Rank = 0;
  /// The host wrote them after the first of these constructs, and before the
  /// second. A process numbers its constructs from one.
  uint64_t AfterConstruct = 0, BeforeConstruct = 0;

  bool isCopy() const {
    return Kind == CureKindTy::Upload || Kind == CureKindTy::Download;
  }
  /// Records with the same key stand for the same cure.
  auto getKey() const { return std::tie(Kind, Selector, Variable); }
  /// Returns what selects this cure, given what selects its site.
  std::string makeSelector(StringRef OfSite) const;

  static CureRecordTy fromJSON(const json::Object &Object);
  json::Object toJSON() const;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_FORMATS_CURES_H
