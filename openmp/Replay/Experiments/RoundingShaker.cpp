//===- RoundingShaker.cpp -------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Has each instruction round up or down at random. A device may fuse a*b - c*d,
// and rounding all one way moves both products alike.
//
//===----------------------------------------------------------------------===//

#include "Replay/Experiments/Observers.h"

namespace llvm::omp::target::force_sync::replay {

namespace {
class RoundingShakerTy final : public ObserverTy {
public:
  void turnBegan(const ThreadIdTy &) override { IsWanted = true; }
  void turnEnded(const ThreadIdTy &) override { IsWanted = false; }

  void bodyStarting() override {
    if (!IsStepping && arch::canStep()) {
      IsStepping = true;
      arch::beginStepping();
    }
  }

  void stepped(ucontext_t &Context) override {
    arch::setRounding(Context, scramble(scramble(NumSteps) >> 32) >> 63);
    IsStepping = IsWanted && ++NumSteps < Child.Plan->MaxSteps &&
                 arch::prepareStep(Context);
    if (IsStepping)
      arch::enterStep(Context);
  }

private:
  volatile bool IsWanted = false, IsStepping = false;
  uint64_t NumSteps = 0;
};
} // namespace

ObserverTy *makeRoundingShaker() { return makeInChild<RoundingShakerTy>(); }

} // namespace llvm::omp::target::force_sync::replay
