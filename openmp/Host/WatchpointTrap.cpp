//===- WatchpointTrap.cpp -------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The handler for a watchpoint's signal, which has to find the access behind
// it.
//
//===----------------------------------------------------------------------===//

#include "Host/WatchpointTrap.h"
#include "Host/AccessFilter.h"
#include "Host/BorrowedSignals.h"
#include "Host/Stepper.h"
#include "Host/WatchTable.h"

namespace llvm::omp::target::force_sync::traps {

/// Returns what the instruction has done, as far as the watchpoint tells.
static OperandTy guessOperand(const WatchpointTy &Sender) {
  OperandTy Operand{Sender.Range, !Sender.CatchesReads, /*IsExact=*/false};
  Watches.forEachOverlap(Sender.Range, [&](const WatchTy &Watch) {
    Operand.IsWrite |= Watch.isArmed() && Watch.findWrittenByte(Sender.Range);
  });
  return Operand;
}

/// The signal has come right after the instruction.
static void takePromptWatchpoint(const WatchpointTy &Sender,
                                 const HostThreadTy &Thread,
                                 const ucontext_t &Context) {
  if (arch::isInStep(Context) && Thread.WasLastStepDecoded)
    return;
  const std::optional<OperandTy> Decoded =
      arch::findWatchedOperand(Context, Sender.Range);
  queueAccess(Decoded ? *Decoded : guessOperand(Sender),
              arch::getInstructionAddress(Context) - 1, SeenTy::AfterItRan,
              Context);
}

static bool isAboutToSetOff(const WatchpointTy &Watchpoint,
                            const ucontext_t &Context) {
  return any_of(arch::decodeNext(Context).Operands,
                [&](const OperandTy &Operand) {
                  return Operand.IsExact && Operand.Range & Watchpoint.Range &&
                         (Operand.IsWrite || Watchpoint.CatchesReads);
                });
}

/// The signal may have come before the instruction, which would then set the
/// watchpoint off for ever. It may also have come so late that any guess at the
/// access could accuse the wrong code.
static void takeLooseWatchpoint(const WatchpointTy &Sender,
                                const siginfo_t &Info, bool IsOfProgram,
                                HostThreadTy &Thread, ucontext_t &Context) {
  auto GiveUp = [&](GapTy Why) {
    watchpoints::silenceSender(Info);
    Watches.forEachOverlap(Sender.Range,
                           [&](WatchTy &Watch) { Watch.lose(Why); });
  };
  if (!isAboutToSetOff(Sender, Context)) {
    const std::optional<OperandTy> Last =
        arch::findWatchedOperand(Context, Sender.Range);
    if (!Last)
      GiveUp(GapTy::WatchpointNotPlaced);
    else if (IsOfProgram)
      queueAccess(*Last, arch::getInstructionAddress(Context) - 1,
                  SeenTy::AfterItRan, Context);
    return;
  }
  const bool WasQueuedAsStep =
      arch::leaveStep(Context) && Thread.IsNextStepDecoded;
  const std::optional<GapTy> Obstacle = stepper::findObstacle(Context);
  if (IsOfProgram && !WasQueuedAsStep)
    queueNextReads(Thread, Context);
  if (Obstacle) {
    Thread.StepWrite = {};
    Thread.IsNextStepDecoded = false;
    return GiveUp(*Obstacle);
  }
  watchpoints::pauseSender(Info);
  arch::enterStep(Context);
}

void handleWatchpoint(int Number, siginfo_t *Info, void *Data) {
  const std::optional<WatchpointTy> Sender = watchpoints::findSender(*Info);
  if (!Sender)
    return signals::passOn(Number, Info, Data);
  const bool IsOfProgram =
      HostThreadTy::get().isInProgram() && !signals::isWatchpointSignalInUse();
  const OwnCodeTy Own;
  auto &Context = *static_cast<ucontext_t *>(Data);
  if (!arch::AreWatchpointsPrompt)
    takeLooseWatchpoint(*Sender, *Info, IsOfProgram, Own.Thread, Context);
  else if (IsOfProgram)
    takePromptWatchpoint(*Sender, Own.Thread, Context);
  Watches.forEachOverlap(Sender->Range, [&](WatchTy &Watch) {
    if (Watch.IsGone || Watch.countHarmlessSignal())
      return;
    watchpoints::silenceSender(*Info);
    if (Sender->CatchesReads)
      Watch.lose(GapTy::TooManyHarmlessReads);
  });
}

} // namespace llvm::omp::target::force_sync::traps
