//===- BufferTable.h --------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Which device buffer mirrors which memory of the host. The table is plain
// data: it calls no runtime, and its owner provides the lock.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_BUFFERS_BUFFERTABLE_H
#define OMPSYNC_BUFFERS_BUFFERTABLE_H

#include "Buffers/Buffer.h"
#include "Support/AddressFilters.h"

#include <deque>

namespace llvm::omp::target::force_sync {

/// A declare target variable. No allocation tells of its copies.
struct GlobalTy {
  /// The __tgt_bin_desc of the module that defines it.
  const void *Module;
  RangeTy Host;
  const NameTy *Variable;

  /// A device has an entry once it was asked. It is null if there is no copy.
  SmallDenseMap<int, BufferRefTy, 2> Copies;
};

class BufferTableTy {
public:
  /// The table keeps the first host address of each mirror in \p HostStarts.
  explicit BufferTableTy(AddressFilterTy &HostStarts)
      : HostStarts(HostStarts) {}

  void add(const BufferRefTy &Buffer);
  /// The runtime has the host's end of \p Buffer at \p Start, or else nowhere.
  void correctHost(BufferTy &Buffer, DeviceAddressTy Start);
  void release(const BufferRefTy &Buffer, const PlaceTy &Place);

  /// Returns null if no buffer has \p Address. The reference holds only as long
  /// as the lock does.
  const BufferRefTy &find(DeviceAddressTy Address) const;
  /// As find, for a word of data that may be a device's address.
  const BufferRefTy &findWord(uintptr_t Word) const {
    return find(DeviceAddressTy(Word));
  }
  /// Returns the first buffer past \p Address, and the last one before it.
  std::pair<BufferRefTy, BufferRefTy>
  findNeighbours(DeviceAddressTy Address) const;
  /// Returns the addresses from the first buffer to the last.
  DeviceRangeTy getHull() const {
    return Buffers.empty() ? DeviceRangeTy()
                           : Buffers.begin()->second->Range |
                                 Buffers.rbegin()->second->Range;
  }
  void forEach(function_ref<void(const BufferRefTy &)> Visit) const {
    for (const auto &Entry : Buffers)
      Visit(Entry.second);
  }
  /// A pointer also leads to a section that starts further on in its array.
  /// This returns the mapping that seems to be one, by its name or its
  /// nearness.
  const BufferTy *findLaterSection(uintptr_t Pointer, const NameTy *Name,
                                   int Device) const;
  /// Returns the mapping by which the runtime has made \p OnDevice of the
  /// host's
  /// \p Pointer. Both may lie before it, as those of a section do.
  const BufferTy *findAttached(uintptr_t Pointer,
                               DeviceAddressTy OnDevice) const;
  void forEachMirrorOf(RangeTy Host,
                       function_ref<void(BufferTy &)> Visit) const;

  struct ReleasedTy {
    BufferRefTy Buffer;
    PlaceTy Place;
  };
  /// The latest release comes last.
  const std::deque<ReleasedTy> &getReleased() const { return Released; }

  /// Returns the buffer that mirrors \p Host, if rememberMirror was lately told
  /// of it. That saves asking the runtime at each launch.
  const BufferRefTy &recallMirror(uintptr_t Host, int Device) const {
    const BufferRefTy &Buffer = Mirrors[getSlot(Host)];
    return Buffer && !Buffer->IsUnmapped && Buffer->Device == Device &&
                   Buffer->Host.contains(Host)
               ? Buffer
               : None;
  }
  void rememberMirror(uintptr_t Host, DeviceAddressTy Address);

  /// Notes the pointers to buffers in \p Bytes, which are at \p Offset of \p
  /// Buffer.
  void notePointers(BufferTy &Buffer, size_t Offset, ArrayRef<char> Bytes);

  void addGlobal(GlobalTy Global) { Globals.push_back(std::move(Global)); }
  /// Any kernel can reach a variable with a link clause, while that is mapped.
  /// Each of these is a module and the host's address of such a variable.
  std::vector<std::pair<const void *, uintptr_t>> Links;
  void removeGlobalsOf(const void *Module);
  ArrayRef<GlobalTy> getGlobals() const { return Globals; }
  /// Returns a buffer with no address yet for each global that \p Device has
  /// not been asked about.
  SmallVector<BufferRefTy, 0> draftGlobalCopies(int Device);
  /// Takes one of those back. Its range is empty if the device has no copy.
  void addGlobalCopy(const BufferRefTy &Copy);

private:
  void forgetHost(const BufferTy &Buffer);
  static uint8_t getSlot(uintptr_t Host) { return scramble(Host) >> 56; }

  AddressFilterTy &HostStarts;
  const BufferRefTy None;
  uint64_t LastNumber = 0;
  std::map<DeviceAddressTy, BufferRefTy> Buffers;
  std::multimap<uintptr_t, BufferTy *> ByHost;
  std::deque<ReleasedTy> Released;
  BufferRefTy Mirrors[256];
  std::vector<GlobalTy> Globals;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_BUFFERS_BUFFERTABLE_H
