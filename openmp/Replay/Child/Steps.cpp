//===- Steps.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Runs each access to a page that the observer has closed as one step.
//
//===----------------------------------------------------------------------===//

#include "Replay/Child/Steps.h"
#include "Replay/Child/Scheduler.h"
#include "Support/Stack.h"

#include <sys/mman.h>

namespace llvm::omp::target::force_sync::replay::steps {

namespace {
/// This is the part of an instruction's access that is on one page.
struct PendingTy {
  AccessTy Access;
  char Before[64];
};
} // namespace

static FixedListTy<PendingTy, 4> Pending;
static FixedListTy<uintptr_t, 64> OpenedPages;
static FixedListTy<std::array<const void *, AccessTy::MaxFrames>, 256>
    KnownStacks;
static uint64_t NumSteps;
static volatile bool IsHandling;

static void protect(RangeTy Range, int Protection) {
  const RangeTy Pages = Child.getPages(Range);
  if (mprotect(Pages.getPointer(), Pages.size(), Protection))
    endChild(EndTy::OutOfMemory);
}

void applyProtection(RangeTy Range) {
  protect(Range, Child.Observer->getProtection(Child.getPage(Range.Begin))
                     .value_or(OpenPage));
}

/// Unwinding is slow, so an instruction keeps the callers that it first had.
static void findStack(AccessTy &Access) {
  for (const auto &Known : KnownStacks)
    if (Known[0] == Access.Stack[0]) {
      copy(Known, Access.Stack);
      return;
    }
  StackTy Stack;
  Stack.capture(/*IsInSignalHandler=*/true);
  // In a step, the unwinder may start at a copy of the instruction.
  if (!Stack.getFrames().empty() && Stack.getFrames()[0] == Access.Stack[0])
    copy(Stack.getFrames().take_front(AccessTy::MaxFrames), Access.Stack);
  std::array<const void *, AccessTy::MaxFrames> New;
  copy(Access.Stack, New.begin());
  KnownStacks.add(New);
}

static AccessTy describe(const ucontext_t &Context, uintptr_t Address) {
  AccessTy Access = scheduler::describeRunningThread();
  Access.Stack[0] =
      RangeTy::at(arch::getInstructionAddress(Context), 0).getPointer();
  Access.Range = RangeTy::at(Address, 1);
  Access.IsWrite = arch::getFaultKind(Context, Address) == arch::FaultTy::Write;
  for (const OperandTy &Operand : arch::decodeNext(Context).Operands)
    if (Operand.IsExact && Operand.Range.contains(Address))
      // An instruction that repeats moves a word at most in each step.
      Access.Range = Operand.Range.size() <= sizeof(PendingTy::Before)
                         ? Operand.Range
                         : Operand.Range & RangeTy::at(Address, sizeof(long));
  Access.Size = Access.Range.size();
  const arch::AtomicityTy Atomicity = arch::getAtomicity(Context);
  Access.IsRead =
      !Access.IsWrite || Atomicity != arch::AtomicityTy::LoadOrStore;
  if (Atomicity == arch::AtomicityTy::Atomic)
    Access.Guard = GuardKindTy::Atomic;
  findStack(Access);
  return Access;
}

static void tellObserver() {
  for (PendingTy &One : Pending) {
    One.Access.HasChanged = std::memcmp(
        One.Before, One.Access.Range.getPointer(), One.Access.Range.size());
    Child.Observer->accessed(One.Access, One.Before);
  }
  Pending.truncate(0);
}

bool handleFault(ucontext_t &Context, uintptr_t Address) {
  const RangeTy Page = Child.getPages(RangeTy::at(Address, 1));
  const std::optional<int> Wanted = Child.Observer->getProtection(Page.Begin);
  if (!Wanted || is_contained(OpenedPages, Page.Begin))
    return false;
  protect(Page, OpenPage);
  if (Wanted == OpenPage)
    return true;
  OpenedPages.add(Page.Begin);
  if (IsHandling)
    return true;
  if (++NumSteps > Child.Plan->MaxSteps) {
    Child.Outcome->HasRunOutOfSteps = true;
    endChild(EndTy::Stopped);
  }
  IsHandling = true;
  arch::leaveStep(Context);
  PendingTy One{describe(Context, Address), {}};
  One.Access.Range = One.Access.Range & Page;
  std::memcpy(One.Before, One.Access.Range.getPointer(),
              One.Access.Range.size());
  Pending.add(One);
  if (arch::prepareStep(Context)) {
    arch::enterStep(Context);
  } else {
    // It starts an atomic sequence, which a trap would make start again. So the
    // page stays open until the observer closes it.
    Pending.end()[-1].Access.IsWrite = true;
    tellObserver();
    OpenedPages.truncate(0);
  }
  IsHandling = false;
  return true;
}

void handleTrap(ucontext_t &Context) {
  arch::leaveStep(Context);
  IsHandling = true;
  tellObserver();
  IsHandling = false;
  for (const uintptr_t Page : OpenedPages)
    applyProtection(RangeTy::at(Page, 1));
  OpenedPages.truncate(0);
  Child.Observer->stepped(Context);
}

void recordOncePerHome(const AccessTy &Access) {
  const HomeTy *Home = Child.Space->findHome(Access.Range.Begin);
  for (AccessTy &Old : Child.Outcome->Accesses)
    if (Old.Stack[0] == Access.Stack[0] && Old.Watch == Access.Watch &&
        Home->Range.contains(Old.Range.Begin)) {
      Old.Range = Old.Range | Access.Range;
      return;
    }
  Child.Outcome->Accesses.add(Access);
}

void describeCrash(ucontext_t &Context, uintptr_t Address) {
  if (IsHandling)
    return;
  IsHandling = true;
  arch::leaveStep(Context);
  if (arch::getInstructionAddress(Context) != Address)
    Child.Outcome->Fault = describe(Context, Address);
}

} // namespace llvm::omp::target::force_sync::replay::steps
