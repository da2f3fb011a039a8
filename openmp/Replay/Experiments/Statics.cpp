//===- Statics.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The runtime does not know of a static variable that is declare target, so the
// CPU version gets the host's value of it. This tells whether a kernel uses
// one.
//
//===----------------------------------------------------------------------===//

#include "Replay/Child/Steps.h"
#include "Replay/Experiments/Experiments.h"
#include "Support/Memory.h"

namespace llvm::omp::target::force_sync::replay {

namespace {
/// This records each instruction that uses the plan's watches, outside buffers.
class StaticsWatcherTy final : public ObserverTy {
public:
  void bodyStarting() override {
    if (!std::exchange(HasBegun, true))
      for (const WatchTy &Watch : Child.Plan->Watches)
        for (uintptr_t Page = Child.getPage(Watch.Range.Begin);
             Page < Watch.Range.End; Page += Child.PageSize)
          if (getProtection(Page))
            steps::applyProtection(RangeTy::at(Page, 1));
  }

  std::optional<int> getProtection(uintptr_t Page) override {
    const RangeTy Whole = RangeTy::at(Page, Child.PageSize);
    const HomeTy *Home = Child.Space->findHome(Page);
    if ((Home && Home->isFilled() && Home->Range.contains(Whole)) ||
        none_of(Child.Plan->Watches, [&](const WatchTy &Watch) {
          return bool(Watch.Range & Whole);
        }))
      return std::nullopt;
    return PROT_NONE;
  }

  void accessed(AccessTy &Access, const char *) override {
    const HomeTy *Home = Child.Space->findHome(Access.Range.Begin);
    if (!(Home && Home->isFilled()) &&
        none_of(Child.Outcome->Accesses, [&](const AccessTy &Old) {
          return Old.Stack[0] == Access.Stack[0];
        }))
      Child.Outcome->Accesses.add(Access);
  }

private:
  bool HasBegun = false;
};
} // namespace

bool usesStaticVariable(ReplayTy &Replay) {
  PlanTy Plan = Replay.getPlan();
  Plan.MakeObserver = makeInChild<StaticsWatcherTy>;
  Plan.MaxSteps = 20000;
  for (const ProgramTy::SegmentTy &Segment : Replay.Program.Segments)
    if (Segment.IsOfUser && Segment.IsWritable)
      Plan.Watches.add({Segment.Range});
  // Constants that hold addresses are in such segments too.
  return any_of(Replay.run(Plan).Accesses, [&](const AccessTy &Use) {
    return isWritable(Use.Range.Begin) &&
           none_of(Replay.Program.ImportTables,
                   [&](RangeTy Table) { return Table.contains(Use.Range); });
  });
}

} // namespace llvm::omp::target::force_sync::replay
