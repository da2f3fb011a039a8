//===- Homes.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Gives a child's kernel the device's bytes. The pages of each home are closed
// until they are touched, so the cost follows what the kernel uses.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPLAY_CHILD_HOMES_H
#define OMPSYNC_REPLAY_CHILD_HOMES_H

#include <cstdint>

namespace llvm::omp::target::force_sync::replay::homes {

/// A child may lack some pages, as those of a device or of a driver's pinned
/// memory. This keeps its own mappings from landing there.
void reserve();
void install();

/// Asks the parent for the chunk of \p Address. Returns false if that has
/// brought nothing, so that the fault is the kernel's own.
bool fetch(uintptr_t Address);

/// Puts what the homes hold now into the plan's output.
void saveResults();

} // namespace llvm::omp::target::force_sync::replay::homes

#endif // OMPSYNC_REPLAY_CHILD_HOMES_H
