//===- Neighbours.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The CPU version finds its arrays where the host has them. So an index that
// leaves one array may land in another, and look like a race or a stale read
// there, or it may crash. This finds an instruction that works on one buffer
// and also elsewhere, though the source names only that buffer.
//
//===----------------------------------------------------------------------===//

#include "Replay/Child/Steps.h"
#include "Replay/Experiments/Alteration.h"
#include "Replay/Experiments/Experiments.h"

namespace llvm::omp::target::force_sync::replay {

namespace {
/// This records what each instruction uses on the pages of the plan's watches.
class PageWatcherTy final : public ObserverTy {
public:
  static constexpr unsigned StepsOfAPage = 600;

  void bodyStarting() override {
    if (!std::exchange(HasBegun, true))
      for (const WatchTy &Watch : Watches)
        steps::applyProtection(Watch.Range);
  }

  std::optional<int> getProtection(uintptr_t Page) override {
    const unsigned *Count = findCount(Page);
    if (!Count)
      return std::nullopt;
    return *Count < StepsOfAPage ? PROT_NONE : OpenPage;
  }

  void accessed(AccessTy &Access, const char *) override {
    if (unsigned *Count = findCount(Child.getPage(Access.Range.Begin)))
      ++*Count;
    // A vector may lie across a border. An aligned one may have idle lanes.
    const bool MayBeWidened =
        Access.Size > sizeof(double) && Access.Range.Begin % Access.Size == 0;
    const ArrayRef<HomeTy> Homes = Child.Space->findHomes(Access.Range);
    for (const HomeTy &Home : Homes.take_front(MayBeWidened ? 1 : 2))
      if (Home.holdsBuffer()) {
        AccessTy Part = Access;
        Part.Range = Access.Range & Home.Range;
        steps::recordOncePerHome(Part);
      }
  }

private:
  unsigned *findCount(uintptr_t Page) {
    for (size_t I = 0; I < Watches.size(); ++I)
      if (Child.getPage(Watches[I].Range.Begin) == Page)
        return &NumSteps[I];
    return nullptr;
  }

  const WatchListTy &Watches = Child.Plan->Watches;
  unsigned NumSteps[MaxWatches] = {};
  bool HasBegun = false;
};

class StrayFinderTy {
public:
  explicit StrayFinderTy(ReplayTy &Replay)
      : Replay(Replay), Space(*Replay.Space) {
    Plan.MakeObserver = makeInChild<PageWatcherTy>;
    Plan.MaxSteps = uint64_t{MaxWatches} * PageWatcherTy::StepsOfAPage;
  }

  void findInBuffers() {
    for (const ResultTy &Result : Replay.Results)
      append_range(Uses, Result.Statements);
    erase_if(Uses, [&](const AccessTy &Use) { return !findBuffer(Use); });
    const bool HasStatements = !Uses.empty();
    if (Replay.IsOfNewLength)
      watchBorders();
    if (!HasStatements)
      runBothWays();
    const bool IsAnyInTwo = any_of(Uses, [&](const AccessTy &Use) {
      return any_of(Uses, [&](const AccessTy &Other) {
        return Other.Stack[0] == Use.Stack[0] &&
               findBuffer(Other) != findBuffer(Use);
      });
    });
    if (!HasStatements && !IsAnyInTwo)
      return;
    watchAllEnds();
    runBothWays();
    for (const AccessTy &Use : Uses)
      reportIfStray(Use);
  }

  /// If the crash goes away with zeros in one buffer, the index comes from
  /// that.
  void explainCrash() {
    constexpr size_t MaxBuffers = 16;
    const AccessTy Fault = Replay.Fault;
    const AltererTy Clear = [](ReplayTy &Replay, const PieceTy &Piece,
                               MutableArrayRef<char> Bytes) {
      if (Replay.Space->getHome(Piece).holdsBuffer())
        std::fill(Bytes.begin(), Bytes.end(), 0);
    };
    watchAllEnds();
    Plan.Input = ImageTy::Altered;
    const SmallVector<uint32_t> Buffers = alter(Replay, Clear);
    for (const uint32_t Buffer : ArrayRef(Buffers).take_front(MaxBuffers)) {
      alter(Replay, Clear, Buffer);
      const OutcomeTy &Outcome = Replay.run(Plan);
      Uses.assign(Outcome.Accesses.begin(), Outcome.Accesses.end());
      if (ResultTy *Result =
              Outcome.End == EndTy::Finished ? reportIfStray(Fault) : nullptr)
        return void(Result->IndexBuffer = Buffer);
    }
    Plan.Input = ImageTy::Initial;
    const OutcomeTy &Outcome = Replay.run(Plan);
    Uses.assign(Outcome.Accesses.begin(), Outcome.Accesses.end());
    reportIfStray(Fault);
  }

private:
  bool isReached(const HomeTy &Home) const {
    return Replay.Subject.Buffers[Home.Buffer].IsReached;
  }

  const HomeTy *findBuffer(const AccessTy &Use) const {
    const HomeTy *Home = Space.findHome(Use.Range.Begin);
    return Home && Home->holdsBuffer() ? Home : nullptr;
  }

  /// Only what the kernel has touched has been fetched.
  void watch(uintptr_t Address) {
    if (Space.findPiece(Address))
      Plan.Watches.add({RangeTy::at(Address, 1)});
  }

  void watchBorders() {
    const ArrayRef<HomeTy> Homes = Space.getHomes();
    for (size_t I = 1; I < Homes.size(); ++I)
      if (const HomeTy &Low = Homes[I - 1], &High = Homes[I];
          Low.holdsBuffer() && High.holdsBuffer() &&
          Low.Range.End == High.Range.Begin &&
          (isReached(Low) || isReached(High)))
        watch(Low.Range.End - 1), watch(High.Range.Begin);
  }

  void watchAllEnds() {
    for (const HomeTy &Home : Space.getHomes())
      if (Home.holdsBuffer() && isReached(Home))
        watch(Home.Range.Begin), watch(Home.Range.End - 1);
  }

  /// A page is watched only for a while, so each end of a loop goes first once.
  void runBothWays() {
    for (const bool IsReversed : {false, true})
      if (Plan.Watches.size() && (!IsReversed || Replay.HasThreads)) {
        Plan.IsReversed = IsReversed;
        append_range(Uses, Replay.run(Plan).Accesses);
      }
  }

  /// Returns the part of its home that the instruction of \p Use works on.
  RangeTy findSpan(const AccessTy &Use) const {
    RangeTy Span;
    for (const AccessTy &Other : Uses)
      if (Other.Stack[0] == Use.Stack[0] &&
          findBuffer(Other) == findBuffer(Use))
        Span = Span | Other.Range;
    return Span;
  }

  ResultTy *reportIfStray(const AccessTy &Use) {
    const HomeTy *Landing = findBuffer(Use);
    auto FollowsFromIt = [&](const ResultTy &Result) {
      return Landing && Result.Buffer == Landing->Buffer &&
             any_of(Result.Statements, [&](const AccessTy &Statement) {
               return Statement.Stack[0] == Use.Stack[0];
             });
    };
    for (const AccessTy &Other : Uses) {
      if (Other.Stack[0] != Use.Stack[0])
        continue;
      const HomeTy &Own = *findBuffer(Other);
      const RangeTy Stray = findSpan(Use), Proper = findSpan(Other);
      // A pointer in the device's data may lead to any buffer.
      if (Landing &&
          (Own.Kind != HomeTy::HostAddress || Stray.size() >= Proper.size()))
        continue;
      const bool IsSure = Replay.Subject.isSpelledAs(
          Use, Own.Buffer,
          Landing ? std::optional(Landing->Buffer) : std::nullopt);
      // Without the source's word, a sweep that goes a little over the border
      // is still likelier than what was found there.
      constexpr uint64_t Little = 8;
      if (!IsSure &&
          !(Landing &&
            (Proper.End == Stray.Begin || Stray.End == Proper.Begin) &&
            Stray.size() * Little <= Landing->Range.size() &&
            any_of(Replay.Results, FollowsFromIt)))
        continue;
      erase_if(Replay.Results, FollowsFromIt);
      return &addOutOfBounds(Replay, Use, Own, Use.Range,
                             IsSure ? ResultTy::Certain : ResultTy::Possible);
    }
    return nullptr;
  }

  ReplayTy &Replay;
  const WorkspaceTy &Space;
  PlanTy Plan = Replay.getPlan();
  std::vector<AccessTy> Uses;
};
} // namespace

void lookForStrayIndices(ReplayTy &Replay) {
  if (Replay.Subject.IsUnified)
    return;
  if (Replay.End == EndTy::Finished)
    StrayFinderTy(Replay).findInBuffers();
  else if (Replay.Fault.Range.Begin && Replay.Results.empty())
    StrayFinderTy(Replay).explainCrash();
}

} // namespace llvm::omp::target::force_sync::replay
