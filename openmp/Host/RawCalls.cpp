//===- RawCalls.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Catches the first system call that is made without libc and may use memory.
//
//===----------------------------------------------------------------------===//

#include "Host/RawCalls.h"
#include "Arch/Constants.h"
#include "Arch/Machine.h"
#include "Host/AccessFilter.h"
#include "Host/BorrowedSignals.h"
#include "Host/HostThread.h"
#include "Host/Pages.h"

#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace llvm::omp::target::force_sync {
namespace raw_calls {

/// Older headers lack these.
static constexpr int SetDispatch = 59, DispatchOn = 1, SentByDispatch = 2;

/// The kernel reads this at each call.
static std::atomic<bool> AreCaught{false};
static std::atomic<bool> HasSeenOne{false};

void adoptThread() {
  // Valgrind makes all calls from its own code, and hides the kernel's library.
  if (!getauxval(AT_SYSINFO_EHDR))
    return;
  // Only one range can be let through, so it takes in what lies between these.
  const RangeTy Trusted =
      traps::getSystemCode() |
      RangeTy::at(getauxval(AT_SYSINFO_EHDR), 4 * pages::getSize());
  prctl(SetDispatch, DispatchOn, Trusted.Begin, Trusted.size(), &AreCaught);
}

static void handleCall(int Number, siginfo_t *Info, void *Data) {
  if (Info->si_code != SentByDispatch)
    return signals::passOn(Number, Info, Data);
  const OwnCodeTy Own;
  auto &Context = *static_cast<ucontext_t *>(Data);
  // These read no memory and cannot fail. UCX makes the first of them itself.
  if (is_contained({SYS_brk, SYS_getpid, SYS_gettid, SYS_sched_yield},
                   Info->si_syscall))
    return arch::setSystemCallResult(
        Context, syscall(Info->si_syscall, arch::getArguments(Context)[0]));
  HasSeenOne = true;
  AreCaught = false;
  pages::giveUpAllIn(RangeTy::everything(), GapTy::RawCall);
  arch::setInstructionAddress(Context, arch::getInstructionAddress(Context) -
                                           arch::SystemCallSize);
}

bool prepareForPages() {
  if (HasSeenOne)
    return false;
  signals::borrow(SIGSYS, handleCall);
  AreCaught = true;
  return true;
}

} // namespace raw_calls
} // namespace llvm::omp::target::force_sync
