//===- ThreadWrappers.cpp -------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The wrappers of the functions that start a thread, set up its signals, or
// leave a signal handler.
//
//===----------------------------------------------------------------------===//

#include "Host/BorrowedSignals.h"
#include "Host/OpenRanges.h"
#include "Host/Stepper.h"
#include "Host/Traps.h"
#include "Host/Wrappers.h"
#include "Support/Symbolizer.h"

#include "llvm/Support/Path.h"

#include <ctime>
#include <pthread.h>

namespace llvm::omp::target::force_sync {

static int wrapSetAction(int Number, const struct sigaction *New,
                         struct sigaction *Old) {
  const UnfollowedCallTy Unfollowed;
  return signals::setAction(OriginalOf<wrapSetAction>, Number, New, Old);
}

/// \p Flags are those that this spelling of signal gives a handler.
template <int Spelling, unsigned Flags>
static sighandler_t wrapSignal(int Number, sighandler_t Handler) {
  const UnfollowedCallTy Unfollowed;
  if (!is_contained({SIGSEGV, SIGTRAP, SIGSYS, SIGURG}, Number))
    return OriginalOf<wrapSignal<Spelling, Flags>>(Number, Handler);
  struct sigaction New = {}, Old = {};
  New.sa_handler = Handler;
  New.sa_flags = static_cast<int>(Flags);
  return signals::setAction(sigaction, Number, &New, &Old) ? SIG_ERR
                                                           : Old.sa_handler;
}

template <int Spelling>
static int wrapSetMask(int How, const sigset_t *New, sigset_t *Old) {
  OpenForCallTy Open;
  Open.add(RangeTy::of(Old, Old ? sizeof(*Old) : 0), /*IsWritten=*/true);
  const UnfollowedCallTy Unfollowed;
  return signals::setMask(OriginalOf<wrapSetMask<Spelling>>, How, New, Old);
}

static int wrapSetStack(const stack_t *New, stack_t *Old) {
  const UnfollowedCallTy Unfollowed;
  return signals::setStack(OriginalOf<wrapSetStack>, New, Old);
}

/// A handler of the program may have come in the middle of a step, whose trap
/// is then lost. So this ends the step, and follows the thread anew.
template <int Spelling> static int wrapJump(void *Place, uintptr_t Argument) {
  {
    const OwnCallTy Own;
    traps::endStep(Own.Thread);
  }
  return OriginalOf<wrapJump<Spelling>>(Place, Argument);
}

/// libc runs such a timer's function with all signals blocked.
static int wrapCreateTimer(clockid_t Clock, sigevent *Event, timer_t *Timer) {
  static const char Key = 0;
  if (Event && Event->sigev_notify == SIGEV_THREAD)
    open_ranges::beginLasting(&Key, RangeTy::everything(),
                              /*IsWritten=*/true);
  return OriginalOf<wrapCreateTimer>(Clock, Event, Timer);
}

/// The helpers of MPI and of the layers below it run no code of the program.
static bool isOfMPI(const void *Routine) {
  const StringRef Name = sys::path::filename(findModule(Routine, "").Module);
  constexpr StringLiteral Starts[] = {
      "libmpi", "libopen-", "libpmi", "mca_", "libevent", "libuc", "libfabric"};
  return any_of(Starts,
                [&](StringRef Start) { return Name.starts_with(Start); });
}

static int wrapCreateThread(pthread_t *Thread, const pthread_attr_t *Attributes,
                            void *(*Routine)(void *), void *Argument) {
  struct StartTy {
    void *(*Routine)(void *);
    void *Argument;
    uint64_t HiddenMask;
    bool IsProgramsOwn;
  };
  const UnfollowedCallTy Unfollowed;
  auto *Start = new StartTy{Routine, Argument, HostThreadTy::get().HiddenMask,
                            !isOfMPI(reinterpret_cast<void *>(Routine))};
  const int Failure = OriginalOf<wrapCreateThread>(
      Thread, Attributes,
      [](void *Data) {
        const StartTy Start = *static_cast<StartTy *>(Data);
        delete static_cast<StartTy *>(Data);
        HostThreadTy::get().HiddenMask = Start.HiddenMask;
        OnThreadStart(Start.IsProgramsOwn);
        return Start.Routine(Start.Argument);
      },
      Start);
  if (Failure)
    delete Start;
  return Failure;
}

/// The first call sets much of libomp up, which would use all steps up.
static void *wrapAllocateTask(void *Ident, int32_t Thread, int32_t Flags,
                              size_t Size, size_t SharedSize, void *Routine,
                              int64_t Device) {
  const UnfollowedCallTy Unfollowed;
  return OriginalOf<wrapAllocateTask>(Ident, Thread, Flags, Size, SharedSize,
                                      Routine, Device);
}

void addThreadWrappers(WrapperTableTy &Table) {
  constexpr unsigned OneShot = SA_RESETHAND | SA_NODEFER;
  Table["sigaction"] = makeWrapper<wrapSetAction>();
  Table["signal"] = makeWrapper<wrapSignal<0, SA_RESTART>>();
  Table["bsd_signal"] = makeWrapper<wrapSignal<1, SA_RESTART>>();
  Table["sysv_signal"] = makeWrapper<wrapSignal<0, OneShot>>();
  Table["__sysv_signal"] = makeWrapper<wrapSignal<1, OneShot>>();
  Table["sigprocmask"] = makeWrapper<wrapSetMask<0>>();
  Table["pthread_sigmask"] = makeWrapper<wrapSetMask<1>>();
  Table["sigaltstack"] = makeWrapper<wrapSetStack>();
  Table["longjmp"] = makeWrapper<wrapJump<0>>();
  Table["_longjmp"] = makeWrapper<wrapJump<1>>();
  Table["siglongjmp"] = makeWrapper<wrapJump<2>>();
  Table["__longjmp_chk"] = makeWrapper<wrapJump<3>>();
  Table["setcontext"] = makeWrapper<wrapJump<4>>();
  Table["swapcontext"] = makeWrapper<wrapJump<5>>();
  Table["__kmpc_omp_target_task_alloc"] = makeWrapper<wrapAllocateTask>();
  Table["timer_create"] = makeWrapper<wrapCreateTimer>();
  Table["pthread_create"] = makeWrapper<wrapCreateThread>();
}

} // namespace llvm::omp::target::force_sync
