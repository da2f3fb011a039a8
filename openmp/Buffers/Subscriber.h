//===- Subscriber.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What the tracker tells the check, the cures and whoever else looks at the
// program's data between its steps.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_BUFFERS_SUBSCRIBER_H
#define OMPSYNC_BUFFERS_SUBSCRIBER_H

#include "Buffers/BufferTable.h"
#include "Core/KernelArguments.h"
#include "Core/Locks.h"

namespace llvm::omp::target::force_sync {

class TrackedConstructTy;

struct CopyTy {
  enum KindTy : uint8_t { Upload, Download, BetweenDevices } Kind = Upload;
  /// Of these three, the one that the copy does not have is empty.
  RangeTy Host;
  DeviceRangeTy From, To;
  /// Each is null if that end is on the host, or is no buffer that we know.
  BufferRefTy Source, Target;
  PlaceTy Place;
  const NameTy *Variable = nullptr;
  /// This is its place among the copies of its construct.
  size_t Index = 0;
  /// The runtime makes it to put a device pointer into a mapping.
  bool IsAttachment = false;
  /// A small upload with no target keeps its bytes, since it may turn out to
  /// have put pointers into a global.
  SmallVector<char, 0> BytesForGlobal;
  enum StageTy : uint8_t { Begun, Ended, Abandoned } Stage = Begun;

  bool isDownload() const { return Kind == Download; }
  /// Returns the buffer at the device's end of an upload or a download.
  BufferTy *getBuffer() const {
    if (Kind == BetweenDevices)
      return nullptr;
    return isDownload() ? Source.get() : Target.get();
  }
  /// Returns whether it goes from one end of a mapping to the other.
  bool isWithinMapping() const {
    const BufferTy *Buffer = getBuffer();
    return Buffer && Buffer->Host &&
           Buffer->toHost(isDownload() ? From : To) == Host;
  }
};

/// A buffer that a kernel can reach.
struct ReachedTy {
  /// The launch keeps this alive.
  BufferTy *Buffer;
  /// The kernel is given this part, though it can get at the rest.
  DeviceRangeTy Range;
  const NameTy *Variable;
  /// An argument leads to the buffer, which is not so of most globals.
  bool IsArgument = true;
  /// The kernel's clause maps it to and from.
  bool IsRoundTrip = false;
  /// The kernel's own construct has made the buffer, or is uploading into it.
  bool IsFresh = false, IsUploading = false;
  unsigned NumUploads = 0;
  /// Which of the buffer's writes this is. It is zero if another thread's write
  /// was under way.
  uint64_t WriteNumber = 0;
};

/// An argument that leads a kernel to the host's own memory.
struct HostItemTy {
  enum KindTy : uint8_t {
    /// A map clause has given its size.
    Section,
    Pointer,
    /// It may be a number, or a pointer that the kernel does not follow.
    Word
  };
  KindTy Kind;
  RangeTy Range;
  const NameTy *Variable;
};

/// Appends each aligned word of \p Bytes that looks like an address.
void addWordsOf(ArrayRef<char> Bytes, const NameTy *Variable,
                SmallVectorImpl<HostItemTy> &Items);

struct LaunchTy {
  int Device = -1;
  SmallVector<ReachedTy, 4> Reach;
  SmallVector<BufferRefTy, 4> KeptAlive;
  /// The kernel can reach more buffers than the tracker was to follow.
  bool IsReachCut = false;
  /// The kernel is given these pointers to memory that is not mapped.
  SmallVector<std::pair<uintptr_t, const NameTy *>, 0> UnmappedPointers;
  /// Some argument may lead to memory of the host, such as a pinned buffer.
  bool MayReachHost = false;
  SmallVector<HostItemTy, 0> HostItems;
  /// These map clauses are of data that is firstprivate.
  SmallVector<int, 0> PrivateItems;

  /// This holds only as long as the lock that the reach was found under.
  ReachedTy *find(const BufferTy &Buffer) FORCE_SYNC_REQUIRES(ModelLock) {
    const size_t Place = Buffer.PlaceInReach;
    return Place < Reach.size() && Reach[Place].Buffer == &Buffer
               ? &Reach[Place]
               : nullptr;
  }
};

/// This follows one construct, on its thread. ModelLock is held only for the
/// calls that say so, and those must not look at memory.
class ConstructListenerTy {
public:
  virtual ~ConstructListenerTy() = default;

  /// The buffer is about to join the table. The runtime may hold the lock of
  /// its mappings.
  virtual void allocated(BufferTy &, const OperationEventTy &) {}
  virtual void allocationFailed(const OperationEventTy &) {}
  /// The host's end of a new buffer is known for sure, and its construct has
  /// begun all its uploads. No kernel has used it.
  virtual void bufferReady(BufferTy &) {}
  virtual void releasing(BufferTy &) {}
  virtual void released(BufferTy &) FORCE_SYNC_REQUIRES(ModelLock) {}

  virtual void copyStarting(const CopyTy &) {}
  /// This follows at once, with the bytes of an upload that is small.
  virtual void copyPlanned(const CopyTy &, ArrayRef<char>)
      FORCE_SYNC_REQUIRES(ModelLock) {}
  /// A copy may only be queued. So this comes when a later step or the end of
  /// the construct shows it to be over.
  virtual void copyEnded(const CopyTy &) {}

  virtual void kernelPlanned(const LaunchTy &) FORCE_SYNC_REQUIRES(ModelLock) {}
  virtual void kernelStarting(const LaunchTy &) {}
  virtual void kernelFailed() {}
  /// The kernel is over, and its results can be read.
  virtual void kernelEnded(const LaunchTy &) {}
  /// This follows at once, before the buffers take it for their last kernel.
  virtual void kernelCounted(const LaunchTy &) FORCE_SYNC_REQUIRES(ModelLock) {}

  virtual void constructEnded() {}
};

class SubscriberTy {
public:
  virtual ~SubscriberTy() = default;

  /// \p Description is a __tgt_bin_desc.
  virtual void libraryLoaded(const void * /*Description*/) {}
  /// This comes while the devices can still be used.
  virtual void libraryUnloading(const void * /*Description*/) {}
  /// Unless \p IsFollowed, the tracker has too many globals to take this one.
  virtual void globalLoaded(const GlobalTy &, bool /*IsFollowed*/) {}
  /// A global's copy is about to join the table.
  virtual void globalFound(const TrackedConstructTy &, BufferTy &) {}
  virtual void hostFreed(RangeTy) FORCE_SYNC_REQUIRES(ModelLock) {}

  /// A construct begins. This returns null to hear no more of it.
  virtual std::unique_ptr<ConstructListenerTy> follow(TrackedConstructTy &) = 0;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_BUFFERS_SUBSCRIBER_H
