//===- Breakpoints.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Stops one thread where it reaches one of some places in the program's code.
//
//===----------------------------------------------------------------------===//

#include "Host/Breakpoints.h"
#include "Arch/Machine.h"
#include "Host/HitQueue.h"
#include "Host/Pages.h"
#include "Host/Traps.h"
#include "Support/Process.h"

#include <sys/mman.h>

namespace llvm::omp::target::force_sync::breakpoints {

namespace {
enum class StateTy : uint8_t { Free, Changing, Set };
using CodeTy = std::array<char, std::size(arch::BreakpointCode)>;
} // namespace

static std::atomic<StateTy> State{StateTy::Free};
static std::atomic<int> OwningThread{0};
static std::array<std::pair<uintptr_t, CodeTy>, 32> Places;
static size_t NumPlaces = 0;
/// A thread may get its signal after the breakpoint has gone. So these places
/// are remembered, and such a thread just runs its instruction again.
static std::atomic<uintptr_t> Recent[256];
static std::atomic<size_t> NumRecent{0};

static bool writeCode(uintptr_t Address, const void *Bytes) {
  const RangeTy Code = RangeTy::at(Address, sizeof(CodeTy)),
                Pages = pages::roundOut(Code);
  if (mprotect(Pages.getPointer(), Pages.size(),
               PROT_READ | PROT_WRITE | PROT_EXEC))
    return false;
  std::memcpy(Code.getPointer(), Bytes, Code.size());
  __builtin___clear_cache(Code.getPointer(), Code.getPointer() + Code.size());
  mprotect(Pages.getPointer(), Pages.size(), PROT_READ | PROT_EXEC);
  return true;
}

void clear() {
  if (StateTy Expected = StateTy::Set;
      !State.compare_exchange_strong(Expected, StateTy::Changing))
    return;
  for (; NumPlaces; --NumPlaces)
    writeCode(Places[NumPlaces - 1].first, Places[NumPlaces - 1].second.data());
  OwningThread = 0;
  State = StateTy::Free;
}

bool set(ArrayRef<uintptr_t> Addresses) {
  sigset_t Mask;
  // A debugger would take the signal for its own.
  if (StateTy Expected = StateTy::Free;
      Addresses.size() > Places.size() || isBeingDebugged() ||
      pthread_sigmask(SIG_BLOCK, nullptr, &Mask) ||
      sigismember(&Mask, SIGTRAP) ||
      !State.compare_exchange_strong(Expected, StateTy::Changing))
    return false;
  traps::prepareForSteps();
  OwningThread = getThreadId();
  for (const uintptr_t Address : Addresses) {
    if (!is_contained(Recent, Address))
      Recent[NumRecent++ % std::size(Recent)] = Address;
    auto &[Place, Original] = Places[NumPlaces];
    Place = Address;
    std::memcpy(Original.data(), RangeTy::at(Address, 0).getPointer(),
                Original.size());
    if (!writeCode(Address, std::data(arch::BreakpointCode)))
      break;
    ++NumPlaces;
  }
  const bool AreAllSet = NumPlaces == Addresses.size();
  State = StateTy::Set;
  if (!AreAllSet)
    clear();
  return AreAllSet;
}

bool take(const siginfo_t &Info, ucontext_t &Context) {
  const uintptr_t Address = arch::getBreakpointAddress(Context);
  if (!NumRecent || (Info.si_code != SI_KERNEL && Info.si_code != TRAP_BRKPT) ||
      !is_contained(Recent, Address))
    return false;
  const OwnCodeTy Own;
  arch::setInstructionAddress(Context, Address);
  const int Awaited = OwningThread;
  if (Awaited == getThreadId()) {
    clear();
    hits::submit(HitTy{HitTy::Breakpoint, {}});
    return true;
  }
  // Another thread waits its turn, but not for ever, as the first may need it.
  constexpr unsigned MaxMilliseconds = 5000;
  for (unsigned NumWaits = 0; Awaited && OwningThread == Awaited; ++NumWaits) {
    if (NumWaits == MaxMilliseconds || hits::isInChild()) {
      clear();
      break;
    }
    sleepForMilliseconds(1);
  }
  return true;
}

} // namespace llvm::omp::target::force_sync::breakpoints
