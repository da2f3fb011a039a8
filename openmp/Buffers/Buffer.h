//===- Buffer.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What is known of one buffer on a device.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_BUFFERS_BUFFER_H
#define OMPSYNC_BUFFERS_BUFFER_H

#include "Buffers/DeviceAddress.h"

#include "Core/CallStacks.h"
#include "Core/Events.h"
#include "Support/Assert.h"
#include "Support/RangeMap.h"

namespace llvm::omp::target::force_sync {

/// Each subscriber keeps what it alone knows of a buffer in a type of its own,
/// and guards that with a lock of its choice.
class SubscriberStatesTy {
public:
  SubscriberStatesTy() = default;
  SubscriberStatesTy(const SubscriberStatesTy &) = delete;
  ~SubscriberStatesTy() {
    for (NodeTy *Node = First; Node;)
      delete std::exchange(Node, Node->Next);
  }

  /// The first call for a type makes its state.
  template <typename Ty> Ty &get() const {
    for (NodeTy *Node = First.load(std::memory_order_acquire); Node;
         Node = Node->Next)
      if (Node->Key == &HolderTy<Ty>::Id)
        return static_cast<HolderTy<Ty> *>(Node)->State;
    return make<Ty>();
  }

private:
  struct NodeTy {
    virtual ~NodeTy() = default;
    const char *Key = nullptr;
    NodeTy *Next = nullptr;
  };
  template <typename Ty> struct HolderTy final : NodeTy {
    static inline char Id;
    Ty State = {};
  };

  template <typename Ty> LLVM_ATTRIBUTE_NOINLINE Ty &make() const {
    auto *New = new HolderTy<Ty>;
    New->Key = &HolderTy<Ty>::Id;
    for (New->Next = First; !First.compare_exchange_weak(New->Next, New);)
      continue;
    return New->State;
  }

  mutable std::atomic<NodeTy *> First{nullptr};
};

enum class WriterTy : uint8_t {
  Nobody,
  /// Both ends have the bytes, as after a copy between them.
  Both,
  Host,
  Device
};

/// A buffer is a mapping, what omp_target_alloc has given, or a global
/// variable's copy.
struct BufferTy : SubscriberStatesTy, std::enable_shared_from_this<BufferTy> {
  /// These fields are set before the buffer is ready, and then stay.
  DeviceRangeTy Range;
  /// This is empty if the buffer is no copy of the host's memory.
  RangeTy Host;
  /// The runtime has left so many bytes before that copy, to align a struct.
  size_t Lead = 0;
  int Device = 0;
  /// Unlike its address, a buffer's number is never used again.
  uint64_t Number = 0;
  PlaceTy Made;
  /// This is the number of the construct that has made it.
  uint64_t Maker = 0;
  PaddingTy Padding;
  /// This is in the patterns of its guard zones and its unwritten bytes.
  uint16_t Mark = 0;
  /// The frame that the host's variable is in, if it is a local.
  OwnerTy Owner;
  /// Such a buffer is read and filled in place.
  bool IsOnHostDevice = false;
  bool IsGlobal = false;

  /// These need no lock. The first two are for BufferPinTy.
  std::atomic<unsigned> NumPins{0};
  std::atomic<bool> IsReleased{false};
  /// This counts the times that the host has freed its end.
  std::atomic<unsigned> NumHostFrees{0};
  /// A wrapped call has written the host's end since this was last cleared.
  std::atomic<bool> HasHostWrites{false};
  /// A cure makes copies of it that the program does not ask for.
  std::atomic<bool> IsCarried{false};

  /// ModelLock guards all the fields from here on.
  const NameTy *Variable = nullptr;
  bool HasGuards = false;
  /// The buffer was marked as unwritten, and no upload has covered it.
  bool IsMarked = false;
  /// The mapping has ended, though its release may be yet to come.
  bool IsUnmapped = false;
  /// The host's memory was freed, or its function has returned.
  bool IsHostGone = false;
  /// The host has since got this block there from its allocator.
  RangeTy ReusedBlock;
  /// Copies or kernels have put a pointer into another buffer at each of these
  /// offsets.
  std::map<size_t, DeviceAddressTy> Pointers;
  /// By offset, this is who was last seen to write. It knows only of writes
  /// that were events, such as copies, and so of none by a kernel.
  RangeMapTy<WriterTy> LastWriters;
  /// The kernels and copies that may be writing it now, and all that have.
  unsigned NumWriters = 0;
  uint64_t NumWrites = 0;
  /// The site of the last kernel to begin, and whether a kernel of another site
  /// was running then.
  const SiteTy *LastBegun = nullptr;
  bool HasConcurrentKernels = false;
  PlaceTy LastWrite, LastCopy, LastKernel;
  /// While a kernel's reach is being found, this is the buffer's place in it.
  size_t PlaceInReach = 0;

  /// Returns the number of this write.
  uint64_t beginWrite() { return ++NumWriters, ++NumWrites; }
  void endWrite() {
    FORCE_SYNC_ASSERT(NumWriters > 0, "a write that ends has begun");
    --NumWriters;
  }

  DeviceAddressTy toDevice(uintptr_t Address) const {
    return Range.Begin + Lead + (Address - Host.Begin);
  }
  DeviceRangeTy toDevice(RangeTy Part) const {
    return DeviceRangeTy::at(toDevice(Part.Begin), Part.size());
  }
  uintptr_t toHost(DeviceAddressTy Address) const {
    return Host.Begin + (Address - Range.Begin) - Lead;
  }
  RangeTy toHost(DeviceRangeTy Part) const {
    return RangeTy::at(toHost(Part.Begin), Part.size());
  }
  RangeTy toOffsets(DeviceRangeTy Part) const {
    return RangeTy::at(Part.Begin - Range.Begin, Part.size());
  }
  DeviceRangeTy atOffsets(RangeTy Offsets) const {
    return DeviceRangeTy::at(Range.Begin + Offsets.Begin, Offsets.size());
  }
};

using BufferRefTy = std::shared_ptr<BufferTy>;

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_BUFFERS_BUFFER_H
