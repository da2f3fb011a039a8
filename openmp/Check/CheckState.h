//===- CheckState.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What the parts of a check share.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_CHECKSTATE_H
#define OMPSYNC_CHECK_CHECKSTATE_H

#include "Check/DeviceMemory.h"
#include "Check/Outstanding.h"

#include <mutex>

namespace llvm::omp::target::force_sync {

/// How often the kernel at one place has run, and what it was seen to write.
struct KernelHistoryTy {
  uint64_t NumLaunches = 0;
  /// What else was outstanding on its buffers when it was sampled.
  SmallVector<size_t, 2> Company;
  /// For each buffer that it reaches, the offset of a byte that it changed.
  SmallVector<std::optional<size_t>, 4> Written;
};

struct GlobalTy {
  /// The module's __tgt_bin_desc.
  const void *Module;
  RangeTy Host;
  const NameTy *Variable;
  std::optional<uint64_t> InitialHash;
  /// By device, once a construct has used that.
  SmallDenseMap<int, BufferRefTy, 2> Copies;
};

struct CheckStateTy {
  CheckStateTy(const ProcessTy &Process, SiteTableTy &Sites,
               CallStackTableTy &Stacks, LogWriterTy &Log,
               CensusWriterTy &Census, const DeviceAccessTy &Devices)
      : Sites(Sites), Stacks(Stacks),
        Findings(Process, Sites, Stacks, Log, Census), Memory(Devices) {}

  SiteTableTy &Sites;
  CallStackTableTy &Stacks;

  /// Guards the rest. It is never held during a call of the runtime.
  std::mutex Mutex;
  FindingTableTy Findings;
  TaskGraphTy Graph;
  OutstandingTy Outstanding{Findings, Stacks};
  DeviceMemoryTy Memory;
  std::vector<GlobalTy> Globals;
  std::map<std::pair<SiteTy *, CallStackTy *>, KernelHistoryTy> Kernels;
  /// Every kernel is sampled until this many bytes have been compared.
  int64_t Allowance = 8 << 20;
};

/// Who runs a construct: a nowait's task, or else the task that met it.
struct AuthorTy : OnMallocTy {
  TaskRefTy Task;
  /// For a nowait, as it was when the task was made.
  std::shared_ptr<const LiveStackTy> Stack;
  /// Which of its site's tasks it is, from one; zero if it is no nowait.
  uint64_t Occurrence = 0;
  const void *Descriptor = nullptr;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_CHECKSTATE_H
