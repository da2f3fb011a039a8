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

class FootprintTy : public OnMallocTy {
public:
  /// \p Author outlives it.
  FootprintTy(CheckStateTy &State, ThreadTy &Thread,
              const ConstructEventTy &Construct, const AuthorTy &Author);
  FootprintTy(CheckStateTy &State, ThreadTy &Thread,
              const ConstructEventTy &Construct,
              std::unique_ptr<AuthorTy> Author);

  void beginStep(const OperationEventTy &Step);
  void endStep(const OperationEventTy &Step, bool IsQueued);
  void finish();

  /// A buffer that its kernel can reach.
  struct ReachTy {
    ReachTy(BufferRefTy Buffer, RangeTy Range, const NameTy *Variable)
        : Buffer(std::move(Buffer)), Range(Range), Variable(Variable) {}

    BufferRefTy Buffer;
    RangeTy Range;
    const NameTy *Variable;
    /// Whether an argument leads to it, which is not so of most globals.
    bool IsArgument = true;
    bool IsRoundTrip = false;
    /// What is compared after the kernel: all of Range, a few bytes, or none.
    RangeTy Compared;
    SnapshotTy Before;
    /// Which of the buffer's writes this is; zero if another thread's was under
    /// way.
    uint64_t Turn = 0;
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
    BufferRefTy Source = nullptr, Target = nullptr;
  };

  /// The host's side of a copy.
  struct HostSideTy {
    AccessTy Access;
    SnapshotTy Before;
    /// The kernel that would have done this download instead, if any.
    std::optional<AccessTy> Heir;
    BufferRefTy Source;
  };

  AccessTy makeAccess(RangeTy Range, ActionTy Action, bool IsWrite,
                      const NameTy *Variable) const;
  AccessTy makeHostAccess(RangeTy Range, ActionTy Action,
                          const NameTy *Variable) const;
  void note(AccessTy &&Access, const BufferTy *Mapping = nullptr);
  bool isUsersMemory(RangeTy Host, int Item) const;
  void settle();

  void addBuffer(const OperationEventTy &Step);
  void releaseBuffer(const OperationEventTy &Step);
  void beginCopy(const OperationEventTy &Step);
  void settleCopy(CopyTy &Copy);
  void settleHostSide(HostSideTy &Side);
  void noteTransfer(const CopyTy &Copy, BufferTy &Buffer);

  // In MappingCounts.cpp.
  void forEachMapped(function_ref<void(BufferTy &)> Visit) const;
  void beginExit();
  void endEntry();

  // In KernelFootprint.cpp.
  // Those that are given the lock let it go while they call the runtime.
  using LockTy = std::unique_lock<std::mutex>;
  void findGlobals(int Device, LockTy &Lock);
  void findReach(int Device, LockTy &Lock);
  void addMappedItem(int Item, RangeTy Host, int Device, LockTy &Lock);
  void addPrivateItem(int Item, RangeTy Host);
  void addReach(const BufferRefTy &Buffer, uintptr_t Address = 0,
                uint64_t Size = 0, int Item = -1);
  const NameTy *getVariable(int Item) const {
    return State.Sites.getItem(Thread.Cache, Construct.Maps, Item);
  }
  void chooseWhatToCompare();
  template <typename LookTy>
  bool inspect(BufferTy &Buffer, LockTy &Lock, LookTy Look);
  void beginKernel(int Device);
  void lookForLeads(const ReachTy &Reached);
  void settleKernel();
  void noteKernel(const ReachTy &Reached, ChangesTy Changes, RangeTy Span,
                  bool HasEverWritten);

  CheckStateTy &State;
  ThreadTy &Thread;
  const ConstructEventTy &Construct;
  const AuthorTy &Author;
  std::unique_ptr<AuthorTy> OwnAuthor;
  PlaceTy Place;

  /// Few are inline, so that all of this is one of malloc's small blocks.
  SmallVector<CopyTy, 1> Copies;
  SmallVector<HostSideTy, 0> HostSides;
  SmallVector<ReachTy, 4> Reach;
  SmallVector<const BufferTy *, 4> Fresh;
  OutstandingTy::SuspensionTy Suspended;
  KernelHistoryTy *History = nullptr;
  bool IsSampled = false, HasQueuedStep = false;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_FOOTPRINT_H
