//===- Footprint.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What one construct or API call does to memory. On a program's own runtime its
// steps may only be queued, so their effects are read when it releases memory
// or ends.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_FOOTPRINT_H
#define OMPSYNC_CHECK_FOOTPRINT_H

#include "Check/CheckState.h"
#include "Core/ThreadTable.h"

namespace llvm::omp::target::force_sync {

class FootprintTy {
public:
  FootprintTy(CheckStateTy &State, ThreadTy &Thread,
              const ConstructEventTy &Construct, AuthorTy Author);

  void beginStep(const OperationEventTy &Step);
  void endStep(const OperationEventTy &Step, bool IsQueued);
  void finish();

  /// A buffer that its kernel can reach.
  struct ReachTy {
    BufferRefTy Buffer;
    RangeTy Range;
    const NameTy *Variable = nullptr;
    /// Whether an argument leads to it, which is not so of most globals.
    bool IsArgument = true;
    bool IsRoundTrip = false;
    /// What is compared after the kernel: all of Range, a few bytes, or none.
    RangeTy Compared = {};
    SnapshotTy Before = {};
    char *Room = nullptr;
  };
  ArrayRef<ReachTy> getReach() const { return Reach; }
  bool isUploading(const BufferTy &Buffer) const;
  const AuthorTy &getAuthor() const { return Author; }

private:
  /// What is larger is data, and is not searched for pointers.
  static constexpr size_t MaxArgumentSize = 1024;

  struct CopyTy {
    ActionTy Action;
    RangeTy From, To;
    const NameTy *Variable;
    /// Of its map clause, or zero.
    int64_t Type;
    bool IsUsersMemory;
    /// The host's bytes, for a download.
    SnapshotTy Before;
  };

  AccessTy makeAccess(RangeTy Range, ActionTy Action, bool IsWrite,
                      const NameTy *Variable) const;
  AccessTy makeHostAccess(RangeTy Range, ActionTy Action,
                          const NameTy *Variable) const;
  void note(AccessTy Access);
  bool isUsersMemory(RangeTy Host, int Item) const;
  void settle();

  void addBuffer(const OperationEventTy &Step);
  void releaseBuffer(const OperationEventTy &Step);
  void beginCopy(const OperationEventTy &Step);
  void settleCopy(CopyTy &Copy);
  void noteTransfer(const CopyTy &Copy, BufferTy &Buffer);

  // In KernelFootprint.cpp.
  void findGlobals(int Device);
  uintptr_t findMapped(const void *Host, int Device,
                       std::unique_lock<std::mutex> &Lock);
  void findReach(int Device);
  void addReach(uintptr_t Address, uint64_t Size, const NameTy *Variable,
                bool IsRoundTrip);
  void chooseWhatToCompare();
  void beginKernel(int Device);
  void lookForLeads(const ReachTy &Reached);
  void settleKernel();

  CheckStateTy &State;
  ThreadTy &Thread;
  const ConstructEventTy &Construct;
  const AuthorTy Author;
  PlaceTy Place;

  SmallVector<CopyTy, 4> Copies;
  SmallVector<ReachTy, 6> Reach;
  SmallVector<const BufferTy *, 4> Fresh;
  OutstandingTy::SuspensionTy Suspended;
  KernelHistoryTy *History = nullptr;
  bool IsSampled = false, HasQueuedStep = false;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_FOOTPRINT_H
