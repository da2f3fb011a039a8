//===- Stepper.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Follows a thread one instruction at a time for a while after a nowait. That
// covers the bytes which share a page with other data, and so cannot be
// protected. A step costs some ten thousand instructions, so steps are
// rationed.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_HOST_STEPPER_H
#define OMPSYNC_HOST_STEPPER_H

#include "Core/Gaps.h"
#include "Host/HostThread.h"

#include <ucontext.h>

namespace llvm::omp::target::force_sync {

namespace stepper {

/// Lets each thread be followed for up to \p NumSteps more instructions, or
/// fewer as the budget runs low. Only one thread at a time may call this and
/// the next. All the other functions here are async-signal-safe.
void grant(unsigned NumSteps);

/// Lets the threads be followed for \p NumSteps in all besides that, in place
/// of what is left of the last such call. Returns how many of those they have
/// used. With \p ExemptsRuntime, steps within the runtime do not count.
unsigned grantForMappings(unsigned NumSteps, bool ExemptsRuntime = false);

/// Says whether any watch has bytes outside protected pages.
void setWanted(bool IsNowWanted);
/// Some watch has just come to depend on the threads being followed.
void noteNewNeed();

LLVM_LIBRARY_VISIBILITY extern std::atomic<bool> IsWanted;
void follow(HostThreadTy &Thread);

/// To be called whenever our own code may be about to return to the program's.
inline void resume(HostThreadTy &Thread) {
  if (IsWanted.load(std::memory_order_relaxed) && Thread.IsRunning &&
      Thread.isInProgram())
    follow(Thread);
}

inline void resume() {
  if (IsWanted.load(std::memory_order_relaxed))
    resume(HostThreadTy::get());
}

/// The thread goes on at full speed, so what only following can see is lost.
void leaveUnfollowed(HostThreadTy &Thread,
                     std::optional<GapTy> Why = std::nullopt);

/// Returns why the next instruction cannot be a step, if it cannot.
std::optional<GapTy> findObstacle(const ucontext_t &Context);

/// Returns whether the instruction that \p Context is at is to be followed.
bool takeStep(HostThreadTy &Thread, const ucontext_t &Context);

} // namespace stepper

/// Our own code runs within one of these when it is no signal handler. It runs
/// at full speed, and the program is followed again afterwards.
class OwnCallTy {
  struct ResumerTy {
    ~ResumerTy() { stepper::resume(Thread); }
    HostThreadTy &Thread;
  } const Resumer;
  const OwnCodeTy Own{Resumer.Thread};

public:
  explicit OwnCallTy(HostThreadTy &Calling = HostThreadTy::get())
      : Resumer{Calling} {}

  HostThreadTy &Thread = Own.Thread;
};

/// A call that a thread cannot be followed through runs within one of these.
/// Pages and watchpoints go on catching what it does.
class UnfollowedCallTy {
public:
  UnfollowedCallTy() { ++Thread.UnfollowedDepth; }
  UnfollowedCallTy(const UnfollowedCallTy &) = delete;
  ~UnfollowedCallTy() {
    --Thread.UnfollowedDepth;
    stepper::resume(Thread);
  }

private:
  HostThreadTy &Thread = HostThreadTy::get();
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_HOST_STEPPER_H
