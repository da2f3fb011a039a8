//===- Watcher.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Records who reads and writes a few bytes. A step is slow, so it keeps the
// first few accesses of each thread and of each team, and lets the rest run.
//
//===----------------------------------------------------------------------===//

#include "Replay/Child/Steps.h"
#include "Replay/Experiments/Observers.h"

namespace llvm::omp::target::force_sync::replay {

namespace {
class WatcherTy final : public ObserverTy {
public:
  void turnBegan(const ThreadIdTy &Id) override {
    for (StateTy &State : MutableArrayRef(States, Watches.size())) {
      for (CountsTy *Counts : {&State.Reads, &State.Writes}) {
        Counts->InTurn = 0;
        if (Id.Team != Now.Team || Id.Phase != Now.Phase)
          Counts->InPhase = 0;
        if (Id.Team != Now.Team)
          Counts->InTeam = 0;
      }
      State.NumMisses = 0;
    }
    Now = Id;
    IsInTurn = Id.Team != ThreadIdTy::None || Id.Thread != ThreadIdTy::None;
    bool IsAnyLeft = false;
    for (size_t I = 0; I < Watches.size(); ++I) {
      IsAnyLeft |= isAlive(I);
      // A page that is closed more than it should be opens at its first fault.
      if (const int Wanted = getProtectionOf(I);
          (std::exchange(States[I].Applied, Wanted) != Wanted ||
           States[I].MayBeOpen) &&
          Wanted != OpenPage)
        steps::applyProtection(Watches[I].Range);
      States[I].MayBeOpen = false;
    }
    if (!IsAnyLeft)
      endChild(EndTy::Stopped);
  }

  void turnEnded(const ThreadIdTy &) override { IsInTurn = false; }

  /// Accesses under another lock are news.
  void lockAcquired(LockSetTy Lock) override {
    if (std::exchange(KnownLocks, KnownLocks | Lock) & Lock)
      return;
    for (size_t I = 0; I < Watches.size(); ++I) {
      for (CountsTy *Counts : {&States[I].Reads, &States[I].Writes})
        Counts->InTurn = Counts->InPhase = 0;
      States[I].NumMisses = 0;
      steps::applyProtection(Watches[I].Range);
    }
  }

  void lockReleased(const ThreadIdTy &Id, LockSetTy Lock) override {
    auto &Log = Child.Outcome->Accesses;
    const std::tuple Release(Log.size(), Id.Turn, Lock);
    if (std::exchange(LastRelease, Release) == Release)
      return;
    for (AccessTy &Access : reverse(Log)) {
      if (Access.By.Team != Id.Team)
        break;
      if (Access.By.Thread == Id.Thread || Access.By.Phase < Id.Phase)
        Access.Released |= Lock;
    }
  }

  std::optional<int> getProtection(uintptr_t Page) override {
    std::optional<int> Protection;
    for (size_t I = 0; I < Watches.size(); ++I)
      if (Child.getPage(Watches[I].Range.Begin) == Page) {
        Protection = Protection.value_or(OpenPage) & getProtectionOf(I);
        States[I].MayBeOpen = true;
      }
    return Protection;
  }

  void accessed(AccessTy &Access, const char *Before) override {
    for (size_t I = 0; I < Watches.size(); ++I) {
      StateTy &State = States[I];
      const RangeTy Hit = Access.Range & Watches[I].Range;
      State.NumMisses += Child.getPage(Access.Range.Begin) ==
                         Child.getPage(Watches[I].Range.Begin);
      if (!Hit || getProtectionOf(I) == OpenPage)
        continue;
      // One number changes as a whole, but a vector's lanes do not.
      const RangeTy Element =
          Access.Range.size() <= sizeof(double) ? Access.Range : Hit;
      Access.HasChanged =
          std::memcmp(Before + (Element.Begin - Access.Range.Begin),
                      Element.getPointer(), Element.size());
      CountsTy &Counts = Access.HasChanged ? State.Writes : State.Reads;
      const bool IsFirstOfTurn = !State.Reads.InTurn && !State.Writes.InTurn;
      if (!Counts.hasRoom() ||
          (Access.IsWrite && !Access.HasChanged && !IsFirstOfTurn))
        continue;
      ++Counts.InTurn, ++Counts.InPhase, ++Counts.InTeam, ++Counts.InAll;
      State.NumAtomicWrites +=
          Access.IsWrite && Access.Guard == GuardKindTy::Atomic &&
          std::exchange(State.LastAtomicTurn, Now.Turn) != Now.Turn;
      Access.Watch = I;
      Child.Outcome->Accesses.add(Access);
    }
  }

private:
  struct CountsTy {
    unsigned InTurn = 0, InPhase = 0, InTeam = 0, InAll = 0;

    bool hasRoom() const {
      return InTurn < 3 && InPhase < 9 && InTeam < 36 && !isDone();
    }
    bool isDone() const { return InAll >= 108; }
  };
  struct StateTy {
    CountsTy Reads, Writes;
    /// This counts the steps on its page in this turn.
    unsigned NumMisses = 0;
    unsigned NumAtomicWrites = 0;
    uint64_t LastAtomicTurn = 0;
    int Applied = OpenPage;
    bool MayBeOpen = false;
  };

  bool isAlive(size_t I) const {
    constexpr unsigned EnoughAtomicWrites = 4;
    return Now.Turn <= Watches[I].LastTurn && !States[I].Writes.isDone() &&
           States[I].NumAtomicWrites < EnoughAtomicWrites;
  }

  int getProtectionOf(size_t I) const {
    // The variables of a frame are used all the time, if they are used at all.
    constexpr unsigned OnStack = 256, Elsewhere = 8192;
    const StateTy &State = States[I];
    const HomeTy *Home = Child.Space->findHome(Watches[I].Range.Begin);
    const bool IsScalar =
        !Home || !Home->holdsResults() || Home->Range.size() <= sizeof(double);
    if (!IsInTurn || !isAlive(I) ||
        State.NumMisses > (IsScalar ? OnStack : Elsewhere) ||
        (Watches[I].IsOfTeam && Now.Thread == ThreadIdTy::None))
      return OpenPage;
    if (State.Reads.hasRoom() &&
        (State.Writes.hasRoom() || !State.Reads.InTurn))
      return PROT_NONE;
    return State.Writes.hasRoom() ? PROT_READ : OpenPage;
  }

  const WatchListTy &Watches = Child.Plan->Watches;
  StateTy States[MaxWatches];
  ThreadIdTy Now;
  bool IsInTurn = false;
  LockSetTy KnownLocks = 0;
  std::tuple<size_t, uint64_t, LockSetTy> LastRelease;
};
} // namespace

ObserverTy *makeWatcher() { return makeInChild<WatcherTy>(); }

} // namespace llvm::omp::target::force_sync::replay
