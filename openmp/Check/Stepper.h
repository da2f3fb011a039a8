//===- Stepper.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Follows a thread an instruction at a time for a short while after a nowait,
// and moves a watchpoint to where it is about to go. That covers the bytes
// which share a page with other data, and so cannot be protected.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_STEPPER_H
#define OMPSYNC_CHECK_STEPPER_H

#include "Check/ChangeMap.h"

namespace llvm::omp::target::force_sync {

namespace stepper {

struct TargetTy {
  RangeTy Range;
  /// The bytes whose reading matters; null if none does.
  ChangesTy Changes;
};

/// Lets the calling thread be followed for this many more instructions.
void grant(unsigned NumSteps);
bool hasSteps();

void setTargets(ArrayRef<TargetTy> Targets);

/// Our own code and the runtime's run at full speed.
void pause();
void resume();

/// The program is about to set a signal's handler.
void standBack();

} // namespace stepper

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_STEPPER_H
