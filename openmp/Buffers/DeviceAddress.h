//===- DeviceAddress.h ------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An address on a device. It does not convert to or from the host's, so neither
// is taken for the other by accident, and it cannot be read through.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_BUFFERS_DEVICEADDRESS_H
#define OMPSYNC_BUFFERS_DEVICEADDRESS_H

#include "Support/Range.h"

namespace llvm::omp::target::force_sync {

class DeviceAddressTy {
public:
  DeviceAddressTy() = default;
  explicit DeviceAddressTy(uintptr_t Bits) : Bits(Bits) {}
  explicit operator uintptr_t() const { return Bits; }
  explicit operator bool() const { return Bits; }

  DeviceAddressTy operator+(uint64_t Size) const {
    return DeviceAddressTy(Bits + Size);
  }
  DeviceAddressTy operator-(uint64_t Size) const {
    return DeviceAddressTy(Bits - Size);
  }
  size_t operator-(DeviceAddressTy Other) const { return Bits - Other.Bits; }

  bool operator==(DeviceAddressTy Other) const { return Bits == Other.Bits; }
  bool operator<(DeviceAddressTy Other) const { return Bits < Other.Bits; }
  bool operator<=(DeviceAddressTy Other) const { return Bits <= Other.Bits; }
  bool operator>(DeviceAddressTy Other) const { return Bits > Other.Bits; }
  bool operator>=(DeviceAddressTy Other) const { return Bits >= Other.Bits; }

private:
  uintptr_t Bits = 0;
};

using DeviceRangeTy = BasicRangeTy<DeviceAddressTy>;

/// This undoes flatten, for numbers that are known to be a device's addresses.
inline DeviceRangeTy onDevice(RangeTy Numbers) {
  return {DeviceAddressTy(Numbers.Begin), DeviceAddressTy(Numbers.End)};
}

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_BUFFERS_DEVICEADDRESS_H
