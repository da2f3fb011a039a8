//===- CensusReader.h -------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What the processes of one run have told of themselves.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_CENSUSREADER_H
#define OMPSYNC_TOOL_CENSUSREADER_H

#include "Tool/Command.h"

#include "llvm/Support/JSON.h"

namespace ompsync {

struct SiteInfoTy {
  /// Selects this site and no other.
  std::string Selector;
  std::string File, Function, Module;
  unsigned Line = 0, Column = 0;
  bool IsNowait = false, IsCall = false;

  bool isKnown() const { return Line != 0; }

  /// In the form of the census.
  static SiteInfoTy fromJSON(const json::Object &Object);
  json::Object toJSON() const;
};

struct CensusResultTy {
  static CensusResultTy read(StringRef Folder);

  /// Why the run says nothing about synchronization, if that is so.
  std::optional<std::string> whyNotInPlay() const;

  /// Those with a nowait first, then in the order of the source.
  std::vector<SiteInfoTy> Sites;
  uint64_t DelayMs = 0;
  bool HasStarted = false, HasDeviceWork = false;
  bool HasProcessWithoutDevice = false, HasUnpatchedLibomp = false;
  std::string ForeignRuntime;
};

} // namespace ompsync

#endif // OMPSYNC_TOOL_CENSUSREADER_H
