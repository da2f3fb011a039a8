//===- Constructs.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Turns a program's calls of its own libomptarget into events.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_INTERPOSER_CONSTRUCTS_H
#define OMPSYNC_INTERPOSER_CONSTRUCTS_H

#include "Engine/Engine.h"
#include "Support/Redirect.h"

namespace llvm::omp::target::force_sync {

/// A construct or API call in flight. Without an engine it does nothing.
class InterposedConstructTy : public ConstructEventTy {
public:
  InterposedConstructTy(ConstructKindTy Kind, const void *Ident,
                        const void *ReturnAddress, int64_t Device,
                        const MapListTy &Maps = {},
                        const void *KernelKey = nullptr);
  InterposedConstructTy(const InterposedConstructTy &) = delete;
  ~InterposedConstructTy();

  /// The calling thread's innermost one, or null.
  static InterposedConstructTy *getCurrent();

  /// libomptarget calls its plugin, and that call returns. An allocation's
  /// address is known only at its end.
  void beginStep(OperationKindTy Kind, int Device, int Peer, int64_t Size,
                 const void *From, const void *To);
  void endStep(bool MayBeQueued, const void *Allocation = nullptr);

  /// The API call has returned an error.
  void fail();

  /// Returns how much to allocate for omp_target_alloc. Each further call says
  /// that the last amount was refused.
  size_t pad(size_t Size);

  /// Returns the bytes that a memset writes, so that it can pass for a copy, as
  /// it is one in LLVM 22 and before. They last as long as the call.
  const void *makeFill(size_t Size);

  const void *const ReturnAddress;
  std::optional<char> FillByte;
  /// Of the buffer that this call allocates or frees.
  PaddingTy Padding;

private:
  ThreadTy *Thread = nullptr;
  InterposedConstructTy *Enclosing = nullptr;
  OperationEventTy Step;
  std::unique_ptr<char[]> Fill;
};

void wrapConstructs(RuntimeLibraryTy &Libomptarget, const LibompTy &Libomp);
void wrapTaskTeamQuery(RuntimeLibraryTy &Libomp);

/// Learns the names of the kernels of a __tgt_bin_desc.
void addKernelNames(const void *Description);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_INTERPOSER_CONSTRUCTS_H
