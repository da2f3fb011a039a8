//===- DeviceMemory.cpp ---------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Reading and filling a device's memory.
//
//===----------------------------------------------------------------------===//

#include "Buffers/DeviceMemory.h"
#include "Buffers/Patterns.h"
#include "Support/Lock.h"

#include <thread>

namespace llvm::omp::target::force_sync {

void BufferPinTy::awaitAll(const BufferTy &Buffer) {
  LeafLockTy::assertNotHeld();
  while (Buffer.NumPins)
    std::this_thread::yield();
}

DeviceAddressTy DeviceMemoryTy::findMapped(uintptr_t Host, int Device) const {
  LeafLockTy::assertNotHeld();
  return DeviceRangeTy::of(Devices.GetMappedPointer(
                               RangeTy::at(Host, 0).getPointer(), Device),
                           0)
      .Begin;
}

void DeviceMemoryTy::locateGlobalCopy(BufferTy &Draft) const {
  const DeviceAddressTy Begin = findMapped(Draft.Host.Begin, Draft.Device);
  if (!Begin || Begin == DeviceAddressTy(Draft.Host.Begin))
    return;
  Draft.Range = DeviceRangeTy::at(Begin, Draft.Host.size());
  Draft.IsOnHostDevice = areAllOnHost();
}

bool DeviceMemoryTy::read(const BufferTy &Buffer, DeviceRangeTy Range,
                          char *To) const {
  LeafLockTy::assertNotHeld();
  if (!Buffer.IsOnHostDevice)
    return !Devices.Copy(To, Range.flatten().getPointer(), Range.size(), 0, 0,
                         Devices.GetHostNumber(), Buffer.Device);
  std::memcpy(To, Range.flatten().getPointer(), Range.size());
  return true;
}

bool DeviceMemoryTy::fill(const BufferTy &Buffer, DeviceRangeTy Range,
                          uint32_t Pattern) const {
  LeafLockTy::assertNotHeld();
  if (Buffer.IsOnHostDevice || !Range) {
    writePattern(Range.flatten().getPointer(), Range.flatten(), Pattern);
    return true;
  }
  constexpr size_t PartSize = 16 << 20;
  std::vector<char> Bytes(std::min(Range.size(), PartSize));
  writePattern(Bytes.data(), RangeTy::at(Range.flatten().Begin, Bytes.size()),
               Pattern);
  for (; Range; Range.Begin = Range.Begin + PartSize)
    if (!write(Buffer, DeviceRangeTy::at(Range.Begin, PartSize) & Range,
               Bytes.data()))
      return false;
  return true;
}

bool DeviceMemoryTy::write(const BufferTy &Buffer, DeviceRangeTy Range,
                           const char *From) const {
  LeafLockTy::assertNotHeld();
  if (!Buffer.IsOnHostDevice)
    return !Devices.Copy(Range.flatten().getPointer(), From, Range.size(), 0, 0,
                         Buffer.Device, Devices.GetHostNumber());
  std::memcpy(Range.flatten().getPointer(), From, Range.size());
  return true;
}

ChangesTy
DeviceMemoryTy::compare(const BufferTy &Buffer, DeviceAddressTy Address,
                        ArrayRef<char> Before,
                        function_ref<void(const char *)> Inspect) const {
  const auto Range = DeviceRangeTy::at(Address, Before.size());
  const std::unique_ptr<char[]> Copy(
      Buffer.IsOnHostDevice ? nullptr : new char[Range.size()]);
  if (Copy && !read(Buffer, Range, Copy.get()))
    return nullptr;
  const char *After = Copy ? Copy.get() : Range.flatten().getPointer();
  if (Inspect)
    Inspect(After);
  return makeIntrusiveRefCnt<ChangeMapTy>(Range.flatten().Begin, Before, After);
}

} // namespace llvm::omp::target::force_sync
