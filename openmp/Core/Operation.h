//===- Operation.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The record of one operation on a device.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CORE_OPERATION_H
#define OMPSYNC_CORE_OPERATION_H

#include <cstdint>

namespace llvm::omp::target::force_sync {

struct NameTy;
struct SiteTy;

enum class OperationKindTy : uint8_t {
  None,
  Kernel,
  CopyToDevice,
  CopyFromDevice,
  CopyBetweenDevices,
  Allocation,
  Deallocation,
  Event,
  /// A wait or a query for what has been queued.
  Wait,
  /// A nowait that was made to finish at once waits for its predecessors.
  Dependences,
  /// The runtime is at work between the steps above.
  Construct,
  Call,
};

enum class StatusTy : uint8_t {
  Ok,
  Failed,
  /// It was not waited for, and the wait that covered it failed.
  Unknown,
};

/// Plain data whose pointers never dangle, so that a report can copy it from
/// any thread at any time.
struct OperationTy {
  /// Kernels and copies are numbered from 1, and the rest only if they fail.
  uint64_t Id = 0;
  SiteTy *Site = nullptr;
  const NameTy *Variable = nullptr;
  /// The kernel of the construct that this belongs to, if it has one.
  const NameTy *Kernel = nullptr;
  int64_t Size = 0;
  int16_t Device = -1;
  /// The destination of a copy between devices.
  int16_t Peer = -1;
  OperationKindTy Kind = OperationKindTy::None;
  StatusTy Status = StatusTy::Ok;
  bool IsSelected = true;
  bool IsInForcedNowait = false;

  explicit operator bool() const { return Kind != OperationKindTy::None; }
  bool isCopy() const { return isWork() && Kind != OperationKindTy::Kernel; }
  bool isWork() const {
    return Kind >= OperationKindTy::Kernel &&
           Kind <= OperationKindTy::CopyBetweenDevices;
  }
  bool isConstruct() const { return Kind >= OperationKindTy::Construct; }
  bool isInPlugin() const {
    return Kind >= OperationKindTy::Kernel && Kind <= OperationKindTy::Wait;
  }
  bool usesDevice(int Number) const {
    return Device == Number || Peer == Number;
  }
};

struct KindNamesTy {
  const char *InLog, *InProse;
};

inline KindNamesTy getNames(OperationKindTy Kind) {
  static constexpr KindNamesTy Names[] = {
      {"none", "nothing"},
      {"kernel", "kernel"},
      {"copy_to_device", "copy to device"},
      {"copy_from_device", "copy from device"},
      {"copy_between_devices", "copy between devices"},
      {"allocation", "allocation"},
      {"deallocation", "deallocation"},
      {"event", "event call"},
      {"wait", "wait for queued work"},
      {"dependences", "wait for dependences"},
      {"construct", "target construct"},
      {"call", "API call"}};
  return Names[static_cast<int>(Kind)];
}

inline const char *getName(StatusTy Status) {
  static constexpr const char *Names[] = {"ok", "failed", "unknown"};
  return Names[static_cast<int>(Status)];
}

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CORE_OPERATION_H
