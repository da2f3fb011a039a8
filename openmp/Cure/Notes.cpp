//===- Notes.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Tells the user, and a search, what the cures have done and what they have
// not.
//
//===----------------------------------------------------------------------===//

#include "Cure/Notes.h"
#include "Support/Text.h"

namespace llvm::omp::target::force_sync {

std::string CureNotesTy::describe(SiteTy &Site) {
  return FrameTy::from(locate(Site)).describe();
}

std::string CureNotesTy::describe(const BufferTy &Buffer) {
  const std::string Name =
      getVariable(Buffer) ? printable(getName(Buffer).Text) : "the data";
  return Buffer.Made.Site ? Name + " (from " + describe(*Buffer.Made.Site) + ")"
                          : Name;
}

void CureNotesTy::noteApplied(CureKindTy Kind, SiteTy &Site,
                              const BufferTy *Buffer,
                              function_ref<void(CureRecordTy &)> Complete) {
  if (!Census.wantsLines() ||
      !Applied.emplace(Kind, &Site, Buffer ? getVariable(*Buffer) : nullptr)
           .second)
    return;
  CureRecordTy Cure;
  Cure.Kind = Kind;
  Cure.Site = FrameTy::from(locate(Site));
  Cure.Selector = SiteListTy::getExactSelector(locate(Site));
  Cure.Rank = Process.Rank.value_or(0);
  if (Buffer) {
    Cure.Variable = getName(*Buffer).Text;
    Cure.Size = Buffer->Range.size();
    Cure.IsGlobal = Buffer->IsGlobal;
    if (Buffer->Made.Site)
      Cure.Mapped = FrameTy::from(locate(*Buffer->Made.Site));
  }
  if (Complete)
    Complete(Cure);
  Census.write(Cure);
}

void CureNotesTy::noteLeftOut(const Twine &Text) {
  constexpr size_t MaxSaid = 40;
  if (Said.size() > MaxSaid)
    return;
  const auto [Sentence, IsNew] = Said.insert(
      Said.size() < MaxSaid ? Text.str() : "the cures have left out more");
  if (!IsNew)
    return;
  warn(*Sentence);
  Census.noteCureLeftOut(*Sentence);
}

} // namespace llvm::omp::target::force_sync
