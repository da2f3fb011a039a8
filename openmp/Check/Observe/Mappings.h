//===- Mappings.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Observes the buffers that one construct makes and releases, and the order
// that a mapping's count gives.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_OBSERVE_MAPPINGS_H
#define OMPSYNC_CHECK_OBSERVE_MAPPINGS_H

#include "Check/Observe/Construct.h"

namespace llvm::omp::target::force_sync {

namespace mappings {

void allocated(ConstructTy &Construct, BufferTy &Buffer,
               const OperationEventTy &Step);
void allocationFailed(ConstructTy &Construct, const OperationEventTy &Step);
void releasing(ConstructTy &Construct, BufferTy &Buffer);
void released(ConstructTy &Construct, const BufferTy &Buffer)
    FORCE_SYNC_REQUIRES(ModelLock);

/// Gives the buffers that are still there the look that a release would.
void inspectRemaining(LockedModelTy &Model, const DeviceMemoryTy &Devices);

/// Whichever construct takes a count to zero does so after all the others that
/// give one back. This notes an exit construct as one of those.
void exitBegan(ConstructTy &Construct);

/// A construct that finds its data mapped waits for the upload that came with
/// the mapping. Which tasks that lets in is not followed, so that upload is no
/// longer taken to be outstanding.
void entryEnded(ConstructTy &Construct);

} // namespace mappings

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_OBSERVE_MAPPINGS_H
