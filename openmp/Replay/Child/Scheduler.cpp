//===- Scheduler.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Runs a kernel's teams and threads on one thread of the system.
//
//===----------------------------------------------------------------------===//

#include "Replay/Child/Scheduler.h"

#include <sys/mman.h>

namespace llvm::omp::target::force_sync::replay::scheduler {

static constexpr uint32_t MaxThreads = 1024;

namespace {
/// A thread keeps a stack only if it has to wait, so most regions need one.
struct CoroutineTy {
  ucontext_t Context;
  RangeTy Stack;
  CoroutineTy *NextFree;
};

struct MemberTy : ThreadTy {
  enum : uint8_t { Fresh, Ready, AtBarrier, Done } State = Fresh;
  CoroutineTy *Coroutine = nullptr;
};

/// None of this is on a stack, since an observer may close those.
struct StateTy {
  uintptr_t FrameEnd = 0;
  uint64_t TripCount = 0;
  uint32_t WantedTeams = 0, ThreadLimit = 0, WantedThreads = 0;
  uint32_t NumTeams = 1, NumThreads = 1;
  uint64_t Phase = 0, NumSingles = 0;
  ThreadTy Initial, Leader, *Running = &Initial, *Starter = &Initial;
  /// This is the place, in the plan's order, of the member whose turn it is.
  uint32_t Cursor = 0;
  CoroutineTy *Free = nullptr, *Current = nullptr;
  ucontext_t AfterTeams, InTeams, BetweenThreads;
  BodyTy TeamBody, ThreadBody;
  /// Those past NumThreads are never touched.
  MemberTy *Members = nullptr;
};
} // namespace

static StateTy *State;

void initialize(const FallbackCallTy &Call) {
  State = new (allocateInChild(sizeof(StateTy))) StateTy;
  State->Members =
      static_cast<MemberTy *>(allocateInChild(MaxThreads * sizeof(MemberTy)));
  State->FrameEnd = Call.FrameEnd;
  State->TripCount = Call.TripCount;
  requestTeams(Call.NumTeams, Call.NumThreads);
}

ThreadTy &getThread() { return *State->Running; }

RankTy getTeamRank() {
  const uint32_t Team = getThread().Id.Team;
  return Team == ThreadIdTy::None ? RankTy{0, 1}
                                  : RankTy{Team, State->NumTeams};
}

RankTy getThreadRank() {
  return getThread().hasPeers()
             ? RankTy{getThread().Id.Thread, State->NumThreads}
             : RankTy{0, 1};
}

uint32_t getThreadLimit() {
  return std::min(State->ThreadLimit ? State->ThreadLimit : MaxThreads,
                  MaxThreads);
}

bool isInLoopOfTeams() { return State->Leader.NumLoops; }

AccessTy describeRunningThread() {
  const ThreadTy &Thread = getThread();
  AccessTy Access;
  Access.By = Thread.Id;
  Access.Acquired = Thread.Acquired;
  Access.Held = Thread.Held;
  Access.Guard = Thread.NumLocks ? GuardKindTy::Lock : Thread.Reduction;
  return Access;
}

void requestTeams(uint32_t NumTeams, uint32_t ThreadLimit) {
  if (NumTeams)
    State->WantedTeams = NumTeams;
  if (ThreadLimit)
    State->ThreadLimit = ThreadLimit;
}

void requestThreads(uint32_t NumThreads) { State->WantedThreads = NumThreads; }

/// Returns how many there are, if a clause has \p Wanted some or zero.
static uint32_t chooseCount(uint32_t Wanted, uint32_t Many) {
  switch (Child.Plan->Shape) {
  case ShapeTy::Wide:
  case ShapeTy::Scattered:
    return Wanted ? std::min(Wanted, Many) : Many;
  case ShapeTy::Narrow:
    return Wanted ? Wanted : 2;
  case ShapeTy::Single:
    break;
  }
  return 1;
}

static uint32_t putInOrder(uint32_t Place, uint32_t Count) {
  return Child.Plan->IsReversed ? Count - 1 - Place : Place;
}

static void beginTurn(ThreadTy &Thread) {
  State->Running = &Thread;
  Thread.Id.Phase = State->Phase;
  Thread.Id.Turn = ++Child.Outcome->NumTurns;
  Child.Observer->turnBegan(Thread.Id);
}

static void endTurn() { Child.Observer->turnEnded(getThread().Id); }

void beginKernel() {
  beginTurn(State->Initial);
  Child.Observer->bodyStarting();
}

/// Leaves the plan's word where the next function will have its variables.
LLVM_ATTRIBUTE_NOINLINE static void fillStack() {
  constexpr size_t NumWords = 2048, MaxTurns = 4096;
  if (Child.Outcome->NumTurns > MaxTurns)
    return;
  uint32_t Words[NumWords];
  std::fill_n(Words, NumWords, Child.Plan->StackFill);
  // The compiler cannot know what is called, so it keeps the stores.
  static void (*volatile const Keep)(const void *) = [](const void *) {};
  Keep(Words);
}

/// A function ignores the arguments that it does not have.
template <size_t... Index>
LLVM_ATTRIBUTE_NOINLINE static void call(const BodyTy &Body,
                                         std::index_sequence<Index...>) {
  static const int32_t Zero = 0;
  using FunctionTy =
      void(const int32_t *, const int32_t *,
           decltype(static_cast<void>(Index), &*Body.Arguments)...);
  reinterpret_cast<FunctionTy *>(Body.Function)(
      &Zero, &Zero, static_cast<void **>(Body.Arguments[Index])...);
}

static void call(const BodyTy &Body) {
  constexpr size_t Few = 16;
  fillStack();
  Child.Observer->bodyStarting();
  if (Body.NumArguments <= Few)
    call(Body, std::make_index_sequence<Few>());
  else
    call(Body, std::make_index_sequence<BodyTy::MaxArguments>());
}

static void prepare(ucontext_t &Context, RangeTy Stack, void (*Function)()) {
  getcontext(&Context);
  Context.uc_stack = {Stack.getPointer(), 0, Stack.size()};
  makecontext(&Context, Function, 0);
}

static bool isScattered() { return Child.Plan->Shape == ShapeTy::Scattered; }

static void runEachTeam() {
  // This is a prime, and less than the number of looks at memory.
  const uint32_t Stride = isScattered() ? 13 : 1;
  for (uint32_t First = 0; First < Stride; ++First)
    for (uint32_t Place = First; Place < State->NumTeams; Place += Stride) {
      State->Leader = {};
      State->Leader.Id.Team = putInOrder(Place, State->NumTeams);
      beginTurn(State->Leader);
      call(State->TeamBody);
      endTurn();
    }
  setcontext(&State->AfterTeams);
}

void runTeams(const BodyTy &Body, uintptr_t Frame) {
  constexpr uint64_t WithoutLoop = 4;
  const uint64_t Many = isScattered() ? MaxScatteredTeams : MaxWideTeams;
  if (State->Running != &State->Initial)
    endChild(EndTy::UnknownCall);
  State->NumTeams = chooseCount(
      State->WantedTeams,
      State->TripCount ? std::min(State->TripCount, Many) : WithoutLoop);
  State->TeamBody = Body;
  Child.Outcome->HasTeams = Child.Outcome->HasThreads = true;
  endTurn();
  Child.Observer->threadsStarting({Frame, State->FrameEnd}, false);
  prepare(State->InTeams, Child.Space->TeamStack, runEachTeam);
  swapcontext(&State->AfterTeams, &State->InTeams);
  beginTurn(State->Initial);
}

static MemberTy *getMemberAtCursor() {
  return State->Cursor < State->NumThreads
             ? &State->Members[putInOrder(State->Cursor, State->NumThreads)]
             : nullptr;
}

/// Runs threads from their start, for as long as each gets to its end.
static void runFreshThreads() {
  for (CoroutineTy *Own = State->Current;;) {
    for (MemberTy *Member;
         (Member = getMemberAtCursor()) && Member->State == MemberTy::Fresh;
         ++State->Cursor) {
      Member->State = MemberTy::Ready;
      Member->Coroutine = Own;
      beginTurn(*Member);
      call(State->ThreadBody);
      endTurn();
      Member->State = MemberTy::Done;
    }
    Own->NextFree = std::exchange(State->Free, Own);
    swapcontext(&Own->Context, &State->BetweenThreads);
  }
}

static CoroutineTy *takeCoroutine() {
  if (CoroutineTy *Free = State->Free) {
    State->Free = Free->NextFree;
    return Free;
  }
  constexpr size_t StackSize = 8 << 20;
  auto *Memory =
      static_cast<char *>(allocateInChild(StackSize + sizeof(CoroutineTy)));
  mprotect(Memory, WorkspaceTy::ChunkSize, PROT_NONE);
  auto *New = new (Memory + StackSize) CoroutineTy;
  prepare(New->Context, RangeTy::of(Memory, StackSize), runFreshThreads);
  return New;
}

/// Gives each thread that can run one turn. Returns whether any is not done.
static bool runRound() {
  State->Cursor = 0;
  while (MemberTy *Member = getMemberAtCursor())
    if (Member->State > MemberTy::Ready) {
      ++State->Cursor;
    } else {
      State->Current = Member->Coroutine ? Member->Coroutine : takeCoroutine();
      swapcontext(&State->BetweenThreads, &State->Current->Context);
    }

  const MutableArrayRef<MemberTy> Members(State->Members, State->NumThreads);
  if (any_of(Members, [](auto &One) { return One.State == MemberTy::Ready; }))
    return true;
  ++State->Phase;

  for (const MemberTy &Member : Members)
    State->Starter->Acquired |= Member.Acquired;
  bool IsAnyLeft = false;
  for (MemberTy &Member : Members)
    if (Member.State == MemberTy::AtBarrier) {
      Member.State = MemberTy::Ready;
      Member.Acquired = State->Starter->Acquired;
      IsAnyLeft = true;
    }
  return IsAnyLeft;
}

void runThreads(const BodyTy &Body, uintptr_t Frame) {
  ThreadTy &Starter = getThread();
  const uint32_t Wanted = std::exchange(State->WantedThreads, 0);
  if (Starter.Id.Thread != ThreadIdTy::None || isScattered()) {
    ++Starter.NumLoneRegions;
    call(Body);
    --Starter.NumLoneRegions;
    return;
  }
  const bool IsInTeam = &Starter == &State->Leader;
  constexpr uint32_t ManyInATeam = 8, ManyAlone = 64;
  State->NumThreads =
      std::min(chooseCount(Wanted ? Wanted : State->ThreadLimit,
                           State->NumTeams > 1 ? ManyInATeam : ManyAlone),
               getThreadLimit());
  State->ThreadBody = Body;
  State->Starter = &Starter;
  State->NumSingles = 0;
  for (uint32_t Index = 0; Index < State->NumThreads; ++Index) {
    MemberTy &Member = *new (&State->Members[Index]) MemberTy;
    Member.Id.Team = Starter.Id.Team;
    Member.Id.Thread = Index;
    Member.Acquired = Starter.Acquired;
  }
  Child.Outcome->HasThreads = true;
  endTurn();
  ++State->Phase;
  Child.Observer->threadsStarting(
      {Frame, IsInTeam ? Child.Space->TeamStack.End : State->FrameEnd},
      IsInTeam);
  while (runRound())
    ;
  beginTurn(Starter);
}

static void pause(bool IsAtBarrier) {
  // A thread that waits for a lock within a region of its own must yield too.
  if (IsAtBarrier ? !getThread().hasPeers()
                  : getThread().Id.Thread == ThreadIdTy::None)
    return;
  auto &Member = static_cast<MemberTy &>(getThread());
  endTurn();
  Member.State = IsAtBarrier ? MemberTy::AtBarrier : MemberTy::Ready;
  ++State->Cursor;
  swapcontext(&Member.Coroutine->Context, &State->BetweenThreads);
  beginTurn(Member);
}

void waitAtBarrier() { pause(/*IsAtBarrier=*/true); }
void yield() { pause(/*IsAtBarrier=*/false); }

bool claimSingle() {
  ThreadTy &Thread = getThread();
  if (!Thread.hasPeers())
    return true;
  const bool IsFirst = Thread.NumSingles++ == State->NumSingles;
  State->NumSingles += IsFirst;
  return IsFirst;
}

} // namespace llvm::omp::target::force_sync::replay::scheduler
