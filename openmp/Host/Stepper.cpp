//===- Stepper.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Follows a thread one instruction at a time for a while after a nowait.
//
//===----------------------------------------------------------------------===//

#include "Host/Stepper.h"
#include "Arch/Machine.h"
#include "Host/AccessFilter.h"
#include "Host/WatchTable.h"

#include <sys/syscall.h>

namespace llvm::omp::target::force_sync {

namespace stepper {

std::atomic<bool> IsWanted{false};
static std::atomic<int> TotalLeft{limits::Steps};
/// Each thread takes GrantSize steps when it sees a new GrantNumber, but all
/// together take no more than GrantLeft.
static std::atomic<unsigned> GrantNumber{0}, GrantSize{0};
static std::atomic<int> GrantLeft{0};
/// This rises when a watch comes to depend on the threads being followed.
static std::atomic<unsigned> NeedNumber{0};

static std::atomic<int> LeftForMappings{0},
    RuntimeLeft{limits::StepsInTheRuntime};

static std::atomic<bool> AreRuntimeStepsFree{false};

unsigned grantForMappings(unsigned NumSteps, bool ExemptsRuntime) {
  AreRuntimeStepsFree = ExemptsRuntime;
  static unsigned LastSize;
  return std::exchange(LastSize, NumSteps) -
         std::max(LeftForMappings.exchange(static_cast<int>(NumSteps)), 0);
}

void grant(unsigned NumSteps) {
  // A place takes at most a half of what is left beyond a reserve. The reserve
  // gives a long program's late places a few steps each.
  constexpr int Reserve = limits::Steps / 4, FewSteps = 500;
  const int Share =
      std::min<int>(std::max((TotalLeft - Reserve) / 2, FewSteps), TotalLeft);
  if (Share <= 0 || !NumSteps)
    return;
  GrantSize = std::min<unsigned>(std::max(NumSteps, GrantSize.load()), Share);
  GrantLeft = std::min<int>(2 * static_cast<int>(GrantSize), TotalLeft);
  ++GrantNumber;
}

void noteNewNeed() { ++NeedNumber; }

void setWanted(bool IsNowWanted) {
  if (IsWanted.exchange(IsNowWanted) && !IsNowWanted) {
    GrantSize = 0;
    GrantLeft = 0;
    HostThreadTy::forgetFollowed();
  }
}

static bool hasSteps(HostThreadTy &Thread) {
  if (std::exchange(Thread.GrantNumber, GrantNumber) != GrantNumber)
    Thread.StepsLeft = GrantSize;
  return LeftForMappings > 0 || (Thread.StepsLeft && GrantLeft > 0);
}

void leaveUnfollowed(HostThreadTy &Thread, std::optional<GapTy> Why) {
  if (Thread.FollowedRound)
    Thread.setFollowed(false);
  else if (std::exchange(Thread.UnfollowedAt, NeedNumber) == NeedNumber)
    return;
  Watches.forEachOverlap(RangeTy::everything(), [&](WatchTy &Watch) {
    if (Watch.NeedsFollowing && Watch.isArmed())
      Watch.lose(Why.value_or(Watch.GapIfUnfollowed));
    Watch.noteUseBy(Thread.Actor);
  });
}

void follow(HostThreadTy &Thread) {
  // The depth stays up for good if a signal handler has jumped out of a call.
  if (!hasSteps(Thread) || Thread.UnfollowedDepth)
    return leaveUnfollowed(Thread);
  if (!arch::canStep())
    return leaveUnfollowed(Thread, GapTy::NoStep);
  sigset_t Mask;
  if (pthread_sigmask(SIG_BLOCK, nullptr, &Mask) || sigismember(&Mask, SIGTRAP))
    return leaveUnfollowed(Thread, GapTy::SignalBlocked);
  arch::beginStepping();
}

/// These may block our signal or take its handler away, or hand the stepping to
/// a new thread or program.
static bool endsStepping(long SystemCall, const ucontext_t &Context) {
  const bool OnlyAsks = !arch::getArguments(Context)[1];
  if (SystemCall == SYS_rt_sigprocmask && OnlyAsks)
    return false;
  constexpr long Clone3 = 435;
  constexpr long Calls[] = {
      SYS_rt_sigprocmask, SYS_rt_sigaction, SYS_rt_sigreturn, SYS_sigaltstack,
      SYS_clone,          Clone3,           SYS_execve,       SYS_execveat,
#ifdef SYS_vfork
      SYS_fork,           SYS_vfork,
#endif
  };
  return is_contained(Calls, SystemCall);
}

std::optional<GapTy> findObstacle(const ucontext_t &Context) {
  if (sigismember(&Context.uc_sigmask, SIGTRAP))
    return GapTy::SignalBlocked;
  return arch::prepareStep(Context) ? std::nullopt
                                    : std::optional(GapTy::NoStep);
}

bool takeStep(HostThreadTy &Thread, const ucontext_t &Context) {
  const bool IsFollowed = IsWanted && Thread.IsRunning;
  Thread.setFollowed(IsFollowed);
  if (!IsFollowed || Thread.UnfollowedDepth)
    return false;
  const std::optional<long> Call = arch::findNextSystemCall(Context);
  if (!hasSteps(Thread) || (Call && endsStepping(*Call, Context))) {
    leaveUnfollowed(Thread);
    return false;
  }
  if (!arch::prepareStep(Context)) {
    leaveUnfollowed(Thread, GapTy::NoStep);
    return false;
  }
  // What libc does counts for whoever has called it.
  Thread.IsStepOfRuntime = traps::isInRuntime(Context) ||
                           (Thread.IsStepOfRuntime && traps::isInLibc(Context));
  const bool IsFree = Thread.IsStepOfRuntime && RuntimeLeft > 0 &&
                      (AreRuntimeStepsFree || LeftForMappings <= 0);
  std::atomic<int> &Spare = IsFree ? RuntimeLeft : LeftForMappings;
  if (Spare > 0) {
    --Spare;
    return true;
  }
  // Another thread may have taken the last of those since it was looked at.
  Thread.StepsLeft -= Thread.StepsLeft != 0;
  GrantLeft.fetch_sub(1, std::memory_order_relaxed);
  TotalLeft.fetch_sub(1, std::memory_order_relaxed);
  return true;
}

} // namespace stepper

} // namespace llvm::omp::target::force_sync
