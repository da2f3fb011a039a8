//===- DeviceMemory.h -------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Reading and filling a device's memory. All of this may call the runtime, so
// the table's lock must not be held.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_BUFFERS_DEVICEMEMORY_H
#define OMPSYNC_BUFFERS_DEVICEMEMORY_H

#include "Buffers/Buffer.h"
#include "Core/DeviceAccess.h"
#include "Support/ChangeMap.h"

namespace llvm::omp::target::force_sync {

/// Another thread may release a buffer that a kernel only seems to reach. So
/// whoever looks at such a buffer pins it first, and the release waits.
class BufferPinTy {
public:
  explicit BufferPinTy(BufferTy &Buffer) : Buffer(Buffer) { ++Buffer.NumPins; }
  BufferPinTy(const BufferPinTy &) = delete;
  ~BufferPinTy() { --Buffer.NumPins; }

  /// Returns false if the pin has come too late.
  explicit operator bool() const { return !Buffer.IsReleased; }

  /// Returns once nobody is looking at a buffer that the table has released.
  static void awaitAll(const BufferTy &Buffer);

private:
  BufferTy &Buffer;
};

class DeviceMemoryTy {
public:
  explicit DeviceMemoryTy(const DeviceAccessTy &Devices) : Devices(Devices) {}

  /// Returns whether the host device is the only one that can run the program.
  /// Only then is a buffer read and filled in place.
  bool areAllOnHost() const { return !HasGPUImage; }
  int getHostNumber() const { return Devices.GetHostNumber(); }
  void noteGPUImage() { HasGPUImage = true; }
  bool mayCopyWhileMapping() const {
    return !Devices.AreCopiesDescribed || !Devices.AreCopiesDescribed();
  }

  /// LLVM 19 gives a device its copies of the globals at the first construct.
  void loadGlobals(int Device) const {
    Devices.Update(nullptr, Device, 0, nullptr, nullptr, nullptr, nullptr,
                   nullptr, nullptr);
  }
  /// Returns the address that \p Host is mapped to, or zero.
  DeviceAddressTy findMapped(uintptr_t Host, int Device) const;
  /// Gives the draft of a global's copy its range, if the device has a copy.
  void locateGlobalCopy(BufferTy &Draft) const;

  /// Returns where the host can use \p Range of \p Buffer, or null if it
  /// cannot.
  static char *findInPlace(const BufferTy &Buffer, DeviceRangeTy Range) {
    return Buffer.IsOnHostDevice ? Range.flatten().getPointer() : nullptr;
  }
  bool read(const BufferTy &Buffer, DeviceRangeTy Range, char *To) const;
  bool write(const BufferTy &Buffer, DeviceRangeTy Range,
             const char *From) const;
  bool fill(const BufferTy &Buffer, DeviceRangeTy Range,
            uint32_t Pattern) const;

  /// Returns how the bytes at \p Address differ from \p Before, or null if they
  /// cannot be read. \p Inspect is shown them as they are now.
  ChangesTy compare(const BufferTy &Buffer, DeviceAddressTy Address,
                    ArrayRef<char> Before,
                    function_ref<void(const char *)> Inspect) const;

private:
  const DeviceAccessTy Devices;
  std::atomic<bool> HasGPUImage{false};
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_BUFFERS_DEVICEMEMORY_H
