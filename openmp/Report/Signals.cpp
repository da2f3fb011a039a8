//===- Signals.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Reporting the operations in flight when the process dies by a signal.
//
//===----------------------------------------------------------------------===//

#include "Report/Signals.h"
#include "Arch/Machine.h"
#include "Support/LoaderLock.h"

#include <csetjmp>
#include <csignal>
#include <dlfcn.h>
#include <unistd.h>

namespace llvm::omp::target::force_sync {

namespace {
struct HandledSignalTy {
  int Number;
  const char *Name, *Meaning;
  struct sigaction Previous;
};
} // namespace

static HandledSignalTy HandledSignals[] = {
    {SIGSEGV, "SIGSEGV", "invalid memory access", {}},
    {SIGBUS, "SIGBUS", "bus error", {}},
    {SIGILL, "SIGILL", "illegal instruction", {}},
    {SIGFPE, "SIGFPE", "arithmetic error", {}},
    {SIGABRT, "SIGABRT", "abort, as after a failed assert", {}},
    {SIGTRAP, "SIGTRAP", "trap, as from __builtin_trap", {}}};

static std::atomic<BlameTy *> SignalBlame{nullptr};

/// Where a fault in the middle of a report goes on. The reporter's lock guards
/// it, and the stack, which is too large for a program's small signal stack.
static sigjmp_buf *volatile Recovery = nullptr;
static StackTy SignalledStack;

/// Runs \p Step, and gives it up if it faults, as unwinding a damaged stack
/// can.
static void attempt(function_ref<void()> Step) {
  sigjmp_buf Buffer;
  sigset_t Faults, Mask;
  sigemptyset(&Faults);
  sigaddset(&Faults, SIGSEGV);
  sigaddset(&Faults, SIGBUS);
  pthread_sigmask(SIG_UNBLOCK, &Faults, &Mask);
  if (!sigsetjmp(Buffer, /*savemask=*/0)) {
    Recovery = &Buffer;
    Step();
  }
  Recovery = nullptr;
  pthread_sigmask(SIG_SETMASK, &Mask, nullptr);
}

/// Takes the reporter's lock, and leaves it held.
static void report(BlameTy &Blame, const HandledSignalTy &Handled,
                   const siginfo_t &Info) {
  const WithoutLoaderLockTy Unlocked;
  const bool IsSent = Info.si_code <= 0;
  const bool IsFromOutside = IsSent && Info.si_pid != getpid();
  FixedStream<128> Detail;
  Detail << Handled.Name << ": ";
  if (IsFromOutside)
    Detail << "sent by process " << Info.si_pid;
  else
    Detail << Handled.Meaning;
  if (!IsSent && Info.si_code != SI_KERNEL)
    (Detail << " at address 0x")
        .write_hex(reinterpret_cast<uintptr_t>(Info.si_addr));
  const BlameTy::SignalTy Signal{
      Handled.Name, Detail.str(), Handled.Number == SIGABRT, IsFromOutside,
      IsSent ? 0 : reinterpret_cast<uintptr_t>(Info.si_addr)};

  const bool IsFatal = Handled.Previous.sa_handler == SIG_DFL && !IsFromOutside;
  const bool IsOurs = Blame.isConcernedBy(Signal);
  // Even if it is not, another thread's report must be out before we die.
  Blame.lock();
  if (!IsOurs && !IsFatal)
    return;
  attempt([] { SignalledStack.capture(/*IsInSignalHandler=*/true); });
  if (IsOurs)
    attempt([&] { Blame.reportSignal(Signal, SignalledStack); });
  if (IsFatal)
    attempt([&] { Blame.noteCrash(SignalledStack); });
}

static void restoreDefault(int Number) { signal(Number, SIG_DFL); }

static void handleSignal(int Number, siginfo_t *Info, void *Context) {
  const int SavedErrno = errno;
  const HandledSignalTy &Handled =
      *find_if(HandledSignals,
               [&](const auto &Entry) { return Entry.Number == Number; });
  const struct sigaction &Previous = Handled.Previous;
  const bool IsSent = Info->si_code <= 0;
  if (Previous.sa_handler == SIG_IGN && IsSent)
    return;

  BlameTy *Blame = SignalBlame;
  if (Blame && Blame->isLockedByThisThread()) {
    if (Recovery)
      siglongjmp(*Recovery, 1);
    Blame = nullptr;
  }
  // A check may have had the thread in a step, from where it cannot be unwound.
  auto &Thread = *static_cast<ucontext_t *>(Context);
  const bool WasInStep = arch::leaveStep(Thread);
  if (Blame)
    report(*Blame, Handled, *Info);
  errno = SavedErrno;

  if (Previous.sa_handler == SIG_DFL || Previous.sa_handler == SIG_IGN) {
    // The lock stays held, so that no report is cut short by the end. A fault
    // happens again on return, and the core file shows it as it was.
    restoreDefault(Number);
    if (IsSent)
      raise(Number);
    return;
  }
  if (Blame)
    Blame->unlock();
  if (Previous.sa_flags & SA_RESETHAND)
    restoreDefault(Number);
  if (Previous.sa_flags & SA_SIGINFO)
    Previous.sa_sigaction(Number, Info, Context);
  else
    Previous.sa_handler(Number);
  if (WasInStep)
    arch::resumeStepping(Thread);
}

/// AddressSanitizer finds most faults before they happen, and exits.
static void handleSanitizerReport(const char *) {
  BlameTy *Blame = SignalBlame;
  const BlameTy::SignalTy Signal{
      "a sanitizer error", "see AddressSanitizer's report above", false, false};
  if (!Blame || Blame->isLockedByThisThread() || !Blame->isConcernedBy(Signal))
    return;
  std::lock_guard Lock(*Blame);
  SignalledStack.capture(/*IsInSignalHandler=*/false);
  Blame->reportSignal(Signal, SignalledStack);
}

void installSignalHandlers(BlameTy &Blame) {
  SignalBlame = &Blame;
  if (void *SetCallback =
          dlsym(RTLD_DEFAULT, "__asan_set_error_report_callback"))
    reinterpret_cast<void (*)(void (*)(const char *))>(SetCallback)(
        handleSanitizerReport);
  for (HandledSignalTy &Handled : HandledSignals) {
    if (Handled.Number == SIGTRAP && arch::TrapSignal != SIGTRAP)
      continue;
    sigaction(Handled.Number, nullptr, &Handled.Previous);
    // The earlier handler is to run under the mask and flags that it asked for.
    struct sigaction Action = Handled.Previous;
    Action.sa_sigaction = handleSignal;
    Action.sa_flags =
        (Action.sa_flags & (SA_NODEFER | SA_RESTART)) | SA_SIGINFO | SA_ONSTACK;
    sigaction(Handled.Number, &Action, nullptr);
  }
}

void silenceSignalHandlers() { SignalBlame = nullptr; }

} // namespace llvm::omp::target::force_sync
