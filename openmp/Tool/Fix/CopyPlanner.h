//===- CopyPlanner.h --------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Adds a copy that a program lacks: by a map's type, or as an update beside the
// host's statement.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_FIX_COPYPLANNER_H
#define OMPSYNC_TOOL_FIX_COPYPLANNER_H

#include "Tool/Fix/HostCode.h"
#include "Tool/Fix/Names.h"
#include "Tool/Fix/Rules.h"

namespace ompsync::fix {

class CopyPlannerTy {
public:
  CopyPlannerTy(ProgramTy &Program, const MissingCopyTy &Copy, PlanTy &Plan)
      : Program(Program), Copy(Copy), Plan(Plan) {}

  Error plan();

private:
  using StackTy = std::vector<const NodeTy *>;

  std::string adviseInGeneral() const;
  StackTy findSites(function_ref<bool(const NodeTy &)> Fits) const;
  std::vector<ItemTy> findRunItems(function_ref<bool(const NodeTy &)> Fits,
                                   StringRef Clauses) const;
  Error findMapping();
  Error setType(const ItemTy &Item, StringRef Type);
  bool mendDoubleMapping();

  std::optional<SpellingTy> spell(const StackTy &Stack, size_t Frame) const;
  Expected<std::string> makeUpdate(StringRef Direction, const SpellingTy &Data,
                                   const NodeTy &Place) const;
  bool mayTasksBePending(const NodeTy &Node) const;
  Error addUpdate(StringRef Direction, const SpellingTy &Data,
                  const NodeTy &Node, const NodeTy &Seen, bool IsAfter);
  bool mayDeviceBeNewer(StackTy Stack, const SpellingTy &Data) const;
  Error uploadAfter(StretchTy Stretch, size_t Frame, const SpellingTy &Data);
  Error uploadMembers();
  Error updateBesideHost();
  Error updateBesideKernel();

  bool isSetBeforeMapping(StringRef Name) const;
  Error planUpload();
  bool isRepointed(const ItemTy &Exit) const;
  Error mendExit(const ItemTy &Exit);
  Error planDownload();

  ProgramTy &Program;
  const MissingCopyTy &Copy;
  PlanTy &Plan;

  std::string Key;
  /// The second is empty if the host's statement was not seen.
  StackTy Kernel, Host;
  /// A global has none, and nor has an object that is mapped in parts.
  std::optional<ItemTy> Mapping;
  bool IsGlobal = false, HasWaited = false;
  std::optional<HostCodeTy> Code;
};

} // namespace ompsync::fix

#endif // OMPSYNC_TOOL_FIX_COPYPLANNER_H
