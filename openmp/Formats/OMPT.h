//===- OMPT.h ---------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What we use of OpenMP's tool interface. The numbers are the standard's, and
// are given here since an installed LLVM need not have omp-tools.h.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_FORMATS_OMPT_H
#define OMPSYNC_FORMATS_OMPT_H

#include <cstdint>

namespace llvm::omp::target::force_sync {

namespace ompt {

union DataTy {
  uint64_t Value;
  void *Pointer;
};

using FunctionTy = void (*)();
using LookupTy = FunctionTy (*)(const char *Name);

struct ToolTy {
  int (*Initialize)(LookupTy, int InitialDevice, DataTy *);
  void (*Finalize)(DataTy *);
  DataTy Data;
};

// These cross the interface as int.
// NOLINTBEGIN(performance-enum-size)
enum CallbackTy : int {
  ParallelBegin = 3,
  ParallelEnd = 4,
  TaskCreate = 5,
  TaskSchedule = 6,
  ImplicitTask = 7,
  Target = 8,
  DataOperation = 9,
  Submit = 10,
  DeviceInitialize = 12,
  SyncRegionWait = 16,
  SyncRegion = 23,
  TargetEMI = 33,
  DataOperationEMI = 34,
  SubmitEMI = 35,
};

constexpr int SetNever = 1;
enum SyncRegionTy : int { Taskwait = 5, Taskgroup = 6, Reduction = 7 };
enum TaskFlagTy : int {
  ExplicitTask = 0x4,
  TargetTask = 0x8,
  FinalTask = 0x20000000
};
enum TaskStatusTy : int {
  TaskComplete = 1,
  TaskCancel = 3,
  TaskDetach = 4,
  TaskLateFulfill = 6,
  TaskwaitComplete = 8
};

enum EndpointTy : int { Begin = 1, End = 2 };

enum DataOperationTy : int {
  Allocate = 1,
  ToDevice = 2,
  FromDevice = 3,
  Delete = 4,
  Associate = 5,
  Disassociate = 6,
  /// OpenMP 6.0 has these, and the first is for any direction.
  Transfer = 7,
  Memset = 8,
  /// Added to each of these for its asynchronous form.
  Asynchronous = 16,
};
// NOLINTEND(performance-enum-size)

} // namespace ompt

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_FORMATS_OMPT_H
