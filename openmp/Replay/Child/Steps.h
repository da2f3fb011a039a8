//===- Steps.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Runs each access to a page that the observer has closed as one step, and
// tells the observer of it.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPLAY_CHILD_STEPS_H
#define OMPSYNC_REPLAY_CHILD_STEPS_H

#include "Replay/Child/Child.h"

namespace llvm::omp::target::force_sync::replay::steps {

/// Returns false if the observer has not closed the page.
bool handleFault(ucontext_t &Context, uintptr_t Address);
void handleTrap(ucontext_t &Context);

/// Notes the access in the outcome.
void describeCrash(ucontext_t &Context, uintptr_t Address);

/// Gives the pages of \p Range what the observer wants for the first of them.
void applyProtection(RangeTy Range);

/// Adds \p Access to the outcome, where an instruction has one entry for each
/// home, with all that it has used there.
void recordOncePerHome(const AccessTy &Access);

} // namespace llvm::omp::target::force_sync::replay::steps

#endif // OMPSYNC_REPLAY_CHILD_STEPS_H
