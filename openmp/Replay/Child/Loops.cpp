//===- Loops.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The stand-in for the part of libomp that shares a loop out among teams and
// threads.
//
//===----------------------------------------------------------------------===//

#include "Replay/Child/Scheduler.h"
#include "Replay/Child/StandIn.h"

#include "llvm/Support/MathExtras.h"

namespace llvm::omp::target::force_sync::replay {

using scheduler::RankTy;

namespace {
/// These are the numbers that compilers give the kinds of schedule.
enum ScheduleTy : uint8_t {
  StaticChunked = 33,
  Static = 34,
  StaticForVectors = 45,
  FirstOrdered = 65,
  LastOrdered = 72,
  TeamsChunked = 91,
  Teams = 92
};
} // namespace

template <typename Ty>
static uint64_t countIterations(Ty Lower, Ty Upper, int64_t Step) {
  using UnsignedTy = std::make_unsigned_t<Ty>;
  if (Step < 0)
    std::swap(Lower, Upper);
  if (Upper < Lower)
    return 0;
  const UnsignedTy Distance = static_cast<UnsignedTy>(Upper) - Lower;
  return static_cast<UnsignedTy>(Distance / std::abs(Step) + 1);
}

/// The borders are a little uneven, lest they always fall between the groups of
/// iterations that share an element. Two loops of one size get the same.
static RangeTy splitEvenly(RangeTy All, RankTy Rank) {
  const uint64_t Each = All.size() / Rank.Count, Rest = All.size() % Rank.Count,
                 Leeway = std::min<uint64_t>(Each, 3);
  auto GetBorder = [&](uint64_t Index) {
    const bool IsMoved = Child.Plan->Shape == ShapeTy::Wide && Leeway &&
                         Index && Index < Rank.Count;
    return All.Begin + Index * Each + std::min(Index, Rest) +
           (IsMoved ? (scramble(Index + Child.Plan->Seed) >> 32) % Leeway : 0);
  };
  return {GetBorder(Rank.Index), GetBorder(Rank.Index + 1)};
}

/// Notes a loop, and returns how many of its iterations are to run.
static uint64_t limitIterations(uint64_t Count, bool IsOutermost) {
  if (!IsOutermost)
    return Count;
  Child.Outcome->NumIterations = Count;
  const uint64_t Limit = Child.Plan->MaxIterations;
  if (!Limit || Count <= Limit)
    return Count;
  Child.Outcome->HasLeftOutIterations = true;
  return Limit;
}

static RangeTy share(uint64_t Count, RankTy Rank, bool IsOutermost) {
  const uint64_t Limit = limitIterations(Count, IsOutermost);
  const uint64_t Half = Rank.Count / 2;
  RangeTy Own;
  if (Limit == Count || !Half)
    Own = splitEvenly({0, Limit}, Rank);
  else if (Rank.Index < Half)
    Own = splitEvenly({0, Limit / 2}, {Rank.Index, Half});
  else
    Own = splitEvenly({Count - (Limit - Limit / 2), Count},
                      {Rank.Index - Half, Rank.Count - Half});
  if (IsOutermost)
    Child.Outcome->NumIterationsDone = Limit / Rank.Count * Rank.Index;
  return Own;
}

/// Returns the distance between a thread's chunks, which may skip some.
static uint64_t getStride(uint64_t Count, uint64_t Chunk, RankTy Rank,
                          bool IsOutermost) {
  const uint64_t Limit = limitIterations(Count, IsOutermost);
  const uint64_t Round = SaturatingMultiply(Chunk, Rank.Count);
  return std::min(Count, SaturatingMultiply(Round, Limit ? Count / Limit : 1));
}

/// If iterations wait for each other, the first thread gets them all.
static RankTy rankAmongThreads(bool IsOrdered, uint64_t &Count) {
  const RankTy Rank = scheduler::getThreadRank();
  if (!std::exchange(scheduler::getThread().IsNextLoopOrdered, false) &&
      !IsOrdered)
    return Rank;
  Count = Rank.Index ? 0 : Count;
  return {0, 1};
}

static bool beginLoop() {
  const bool IsInLoopOfTeams = scheduler::isInLoopOfTeams();
  return !scheduler::getThread().NumLoops++ && !IsInLoopOfTeams;
}

static void endLoop() {
  scheduler::ThreadTy &Thread = scheduler::getThread();
  Thread.NumLoops -= Thread.NumLoops != 0;
}

namespace {
template <typename Ty> struct LoopFunctionsTy {
  using SignedTy = std::make_signed_t<Ty>;

  /// An empty part starts after the loop's end.
  static void give(RangeTy Own, uint64_t Count, SignedTy Step, Ty *Lower,
                   Ty *Upper) {
    const uint64_t First = *Lower;
    if (Own) {
      *Lower = static_cast<Ty>(First + Own.Begin * Step);
      *Upper = static_cast<Ty>(First + (Own.End - 1) * Step);
    } else if (Count) {
      *Lower = static_cast<Ty>(static_cast<uint64_t>(*Upper) + Step);
    }
  }

  static void beginStatic(const void *, int32_t, int32_t Kind, int32_t *IsLast,
                          Ty *Lower, Ty *Upper, SignedTy *Stride, SignedTy Step,
                          SignedTy Chunk) {
    const auto Schedule = static_cast<uint8_t>(Kind);
    const uint64_t All = countIterations(*Lower, *Upper, Step);
    uint64_t Count = All;
    const RankTy Rank = Schedule == Teams || Schedule == TeamsChunked
                            ? scheduler::getTeamRank()
                            : rankAmongThreads(false, Count);
    // The loop of a team's threads may start at the team's own first iteration.
    const uint64_t First = *Lower;
    const bool IsOutermost = beginLoop();
    RangeTy Own, Named;
    if (Count && (Schedule == StaticChunked || Schedule == TeamsChunked)) {
      const uint64_t Size = std::clamp<uint64_t>(Chunk, 1, Count);
      if (Rank.Index * Size < Count)
        Own = RangeTy::at(Rank.Index * Size, Size);
      *Stride = getStride(Count, Size, Rank, IsOutermost) * Step;
      *IsLast = (Count - 1) / Size % Rank.Count == Rank.Index;
      Named = Size * Rank.Count >= Count ? Own & RangeTy{0, Count} : RangeTy();
    } else {
      Named = Own = share(Count, Rank, IsOutermost);
      *Stride = All * Step;
      *IsLast = Own && Own.End == Count;
    }
    scheduler::getThread().Id.Iterations = {First + Named.Begin,
                                            First + Named.End};
    give(Own, All, Step, Lower, Upper);
  }

  static void beginCombined(const void *, int32_t, int32_t, int32_t *IsLast,
                            Ty *Lower, Ty *Upper, Ty *UpperOfTeam,
                            SignedTy *Stride, SignedTy Step, SignedTy) {
    const uint64_t Count = countIterations(*Lower, *Upper, Step);
    const RangeTy OfTeam = share(Count, scheduler::getTeamRank(), beginLoop());
    const RangeTy Own = splitEvenly(OfTeam, scheduler::getThreadRank());
    Ty LowerOfTeam = *Lower;
    *UpperOfTeam = *Upper;
    give(OfTeam, Count, Step, &LowerOfTeam, UpperOfTeam);
    give(Own, Count, Step, Lower, Upper);
    *Stride = Count * Step;
    *IsLast = Own && Own.End == Count;
    scheduler::getThread().Id.Iterations = Own;
    scheduler::getThread().HasCombinedLoop = true;
  }

  /// The chunks go round among the threads, which any schedule allows.
  static void beginDynamic(const void *, int32_t, int32_t Kind, Ty Lower,
                           Ty Upper, SignedTy Step, SignedTy Chunk) {
    const auto Schedule = static_cast<uint8_t>(Kind);
    uint64_t Count = countIterations(Lower, Upper, Step);
    const RankTy Rank = rankAmongThreads(
        Schedule >= FirstOrdered && Schedule <= LastOrdered, Count);
    const uint64_t Size = std::max<SignedTy>(Chunk, 1);
    scheduler::getThread().Chunks = {static_cast<uint64_t>(Lower),
                                     static_cast<uint64_t>(Step),
                                     Count,
                                     Rank.Index * Size,
                                     Size,
                                     getStride(Count, Size, Rank, beginLoop())};
  }

  static int32_t takeChunk(const void *, int32_t, int32_t *IsLast, Ty *Lower,
                           Ty *Upper, SignedTy *Stride) {
    scheduler::ThreadTy &Thread = scheduler::getThread();
    auto &Chunks = Thread.Chunks;
    const RangeTy Own =
        RangeTy::at(Chunks.Next, Chunks.Chunk) & RangeTy{0, Chunks.Count};
    if (!Own) {
      endLoop();
      return 0;
    }
    Chunks.Next += Chunks.Stride;
    *Lower = static_cast<Ty>(Chunks.Lower);
    give(Own, Chunks.Count, Chunks.Step, Lower, Upper);
    *Stride = Chunks.Step;
    *IsLast = Own.End == Chunks.Count;
    Thread.Id.Iterations = {Chunks.Lower + Own.Begin, Chunks.Lower + Own.End};
    return 1;
  }

  static void addTo(StandInTableTy &Table, const std::string &Suffix) {
    Table.add({"__kmpc_for_static_init_" + Suffix}, beginStatic);
    Table.add({"__kmpc_dist_for_static_init_" + Suffix}, beginCombined);
    Table.add({"__kmpc_dispatch_init_" + Suffix}, beginDynamic);
    Table.add({"__kmpc_dispatch_next_" + Suffix}, takeChunk);
    Table.add({"__kmpc_dispatch_fini_" + Suffix}, +[] {});
  }
};
} // namespace

void addLoopFunctions(StandInTableTy &Table) {
  LoopFunctionsTy<int32_t>::addTo(Table, "4");
  LoopFunctionsTy<uint32_t>::addTo(Table, "4u");
  LoopFunctionsTy<int64_t>::addTo(Table, "8");
  LoopFunctionsTy<uint64_t>::addTo(Table, "8u");
  Table.add(
      {"__kmpc_for_static_fini"}, +[] {
        endLoop();
        scheduler::getThread().Id.Iterations = {};
      });
  Table.add(
      {"__kmpc_doacross_init"},
      +[] { scheduler::getThread().IsNextLoopOrdered = true; });
  Table.add(
      {"__kmpc_dispatch_deinit", "__kmpc_doacross_wait", "__kmpc_doacross_post",
       "__kmpc_doacross_fini", "__kmpc_ordered", "__kmpc_end_ordered"},
      +[] {});
}

} // namespace llvm::omp::target::force_sync::replay
