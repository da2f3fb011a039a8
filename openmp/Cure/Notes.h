//===- Notes.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Tells the user, and a search, what the cures have done and what they have
// not.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CURE_NOTES_H
#define OMPSYNC_CURE_NOTES_H

#include "Buffers/Buffer.h"
#include "Core/Locks.h"
#include "Formats/Census.h"
#include "Formats/CureList.h"

#include <set>

namespace llvm::omp::target::force_sync {

/// This guards all the state of the cures. Its holder copies to and from
/// devices, but never asks the runtime about a mapping, since a thread that is
/// making one may be waiting for it.
inline BlockingLockTy CarryLock FORCE_SYNC_LOCKING(acquired_before(SystemLock,
                                                                   ModelLock));

class CureNotesTy {
public:
  CureNotesTy(const ProcessTy &Process, SiteTableTy &Sites,
              CensusWriterTy &Census)
      : Process(Process), Sites(Sites), Census(Census) {}

  const LocationTy &locate(SiteTy &Site) { return Sites.locate(Site); }
  static const NameTy *getVariable(const BufferTy &Buffer)
      FORCE_SYNC_EXCLUDES(ModelLock) {
    const GuardTy Guard(ModelLock);
    return Buffer.Variable;
  }
  static VariableNameTy getName(const BufferTy &Buffer)
      FORCE_SYNC_EXCLUDES(ModelLock) {
    const NameTy *Variable = getVariable(Buffer);
    if (!Variable)
      return {};
    return {getBaseName(Variable->Text), Variable->IsFortran};
  }
  /// Returns that name and where the buffer was made, fit to be shown.
  std::string describe(const BufferTy &Buffer);
  std::string describe(SiteTy &Site);

  /// A cure has changed something. \p Complete adds to the record, if it is
  /// new.
  void noteApplied(CureKindTy Kind, SiteTy &Site, const BufferTy *Buffer,
                   function_ref<void(CureRecordTy &)> Complete = nullptr)
      FORCE_SYNC_REQUIRES(CarryLock);
  /// Says \p Text, unless it has been said.
  void noteLeftOut(const Twine &Text) FORCE_SYNC_REQUIRES(CarryLock);

private:
  const ProcessTy &Process;
  SiteTableTy &Sites;
  CensusWriterTy &Census;
  std::set<std::tuple<CureKindTy, SiteTy *, const NameTy *>> Applied;
  std::set<std::string> Said;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CURE_NOTES_H
