//===- PendingCalls.cpp ---------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The memory that the program has handed to MPI or to a driver.
//
//===----------------------------------------------------------------------===//

#include "Host/Libraries/PendingCalls.h"
#include "Host/Pages.h"
#include "Host/WatchTable.h"
#include "Support/Stack.h"

#include <map>
#include <mutex>
#include <pthread.h>
#include <set>

namespace llvm::omp::target::force_sync {

void PendingCallTy::captureFrames() {
  StackTy Stack;
  Stack.capture(/*IsInSignalHandler=*/false);
  Frames.assign(Stack.getFrames().begin(), Stack.getFrames().end());
}

RangeTy PendingCallTy::getPartitions(int First, int Last) const {
  if (Uses.empty() || !Uses[0].IsExact || First < 0 || First > Last ||
      Last >= NumPartitions)
    return {};
  const RangeTy All = Uses[0].Range;
  const size_t Size = All.size() / NumPartitions;
  return {All.Begin + First * Size, All.Begin + (Last + 1) * Size};
}

namespace pending_calls {

namespace {

struct CallEntryTy : PendingCallTy {
  CallEntryTy(PendingCallTy Pending, uint64_t Number)
      : PendingCallTy(std::move(Pending)), Number(Number) {}

  uint64_t Number;
  bool IsInForce = false, IsInDoubt = false;
  /// Few ranges can be open, so a buffer is only once a watch overlaps it.
  KeptOpenTy OpenBuffers[MaxBuffers];
  /// These are the parts of a partitioned request that are in use, by their
  /// ends.
  std::map<uintptr_t, PendingCallTy> Parts;

  void addPart(RangeTy Part, const PendingCallTy &Cause) {
    if (!Part)
      return;
    PendingCallTy &New = Parts[Part.End];
    New.Callee = Cause.Callee;
    New.Frames = Cause.Frames;
    New.Uses = {{Part, Uses[0].IsWrite}};
  }
  void removePart(RangeTy Part) {
    const auto Found = Parts.upper_bound(Part.Begin);
    if (Found == Parts.end() || !Found->second.Uses[0].Range.contains(Part))
      return;
    const RangeTy Around = Found->second.Uses[0].Range;
    Parts.erase(Found);
    addPart({Around.Begin, Part.Begin}, *this);
    addPart({Part.End, Around.End}, *this);
  }
  void openWithin(RangeTy Range) {
    for (auto [Buffer, Open] : zip(Held, OpenBuffers))
      if (IsInForce && pages::roundOut(Buffer) & Range)
        Open.begin(Buffer);
  }
  void putInForce() {
    IsInForce = true;
    IsInDoubt = false;
    Parts.clear();
    if (IsPartitioned && !Uses.empty() && Uses[0].IsWrite)
      addPart(getPartitions(0, NumPartitions - 1), *this);
    for (auto [Buffer, Open] : zip(Held, OpenBuffers))
      if (Watches.overlaps(pages::roundOut(Buffer)))
        Open.begin(Buffer);
  }
  void complete() {
    IsInForce = false;
    for (KeptOpenTy &Open : OpenBuffers)
      Open.end();
  }
};

struct CallTableTy {
  CallTableTy() {
    // The child of a fork gets the lock in a known state.
    pthread_atfork([] { get().Mutex.lock(); }, [] { get().Mutex.unlock(); },
                   [] { get().Mutex.unlock(); });
  }
  static CallTableTy &get() {
    static auto &Only = *new CallTableTy;
    return Only;
  }

  std::mutex Mutex;
  /// A library may give one handle to all the requests that it has finished at
  /// once.
  std::multimap<CallKeyTy, CallEntryTy> Calls;
  std::multimap<CallKeyTy, RangeTy> Pins;
  /// These buffers stay open for good, since nothing is going to tell of the
  /// end.
  std::set<std::pair<uintptr_t, uintptr_t>> Abandoned;
  std::atomic<uint64_t> LastNumber{0};
  std::atomic<size_t> NumCalls{0};
};

} // namespace

uint64_t getLastNumber() { return CallTableTy::get().LastNumber; }
bool isEmpty() { return CallTableTy::get().NumCalls == 0; }

static void keepOpenForGood(CallTableTy &Table, const PendingCallTy &Pending) {
  for (const RangeTy Buffer : Pending.Held) {
    Table.Abandoned.emplace(Buffer.Begin, Buffer.End);
    pages::giveUpAllIn(Buffer, GapTy::PagesPinned);
  }
}

void add(CallKeyTy Key, const PendingCallTy &Pending) {
  CallTableTy &Table = CallTableTy::get();
  const std::lock_guard Lock(Table.Mutex);
  if (Table.Calls.size() >= limits::PendingCalls)
    return keepOpenForGood(Table, Pending);
  CallEntryTy &Entry =
      Table.Calls
          .emplace(std::piecewise_construct, std::tuple(Key),
                   std::forward_as_tuple(Pending, ++Table.LastNumber))
          ->second;
  Table.NumCalls = Table.Calls.size();
  if (!Entry.IsPersistent)
    Entry.putInForce();
}

void start(CallKeyTy Key) {
  PendingCallTy Now;
  Now.captureFrames();
  CallTableTy &Table = CallTableTy::get();
  const std::lock_guard Lock(Table.Mutex);
  for (auto &[_, Entry] : make_range(Table.Calls.equal_range(Key)))
    if (Entry.IsPersistent) {
      Entry.Frames = Now.Frames;
      Entry.putInForce();
    }
}

void notePartition(CallKeyTy Key, RangeTy Part, const char *Callee) {
  PendingCallTy Now;
  Now.Callee = Callee;
  Now.captureFrames();
  CallTableTy &Table = CallTableTy::get();
  const std::lock_guard Lock(Table.Mutex);
  for (auto &[_, Entry] : make_range(Table.Calls.equal_range(Key)))
    if (Entry.IsPartitioned)
      Entry.Uses[0].IsWrite ? Entry.removePart(Part) : Entry.addPart(Part, Now);
}

std::optional<PendingCallTy> find(CallKeyTy Key) {
  CallTableTy &Table = CallTableTy::get();
  const std::lock_guard Lock(Table.Mutex);
  const auto Found = Table.Calls.find(Key);
  if (Found == Table.Calls.end())
    return std::nullopt;
  return static_cast<PendingCallTy &>(Found->second);
}

void end(CallKeyTy Key, EndingTy Ending, uint64_t LastNumber) {
  CallTableTy &Table = CallTableTy::get();
  const std::lock_guard Lock(Table.Mutex);
  for (auto [Next, Last] = Table.Calls.equal_range(Key); Next != Last;) {
    const auto Place = Next++;
    CallEntryTy &Entry = Place->second;
    if (Entry.Number > LastNumber)
      continue;
    if (Ending == EndingTy::Abandoned && Entry.IsInForce)
      keepOpenForGood(Table, Entry);
    if (Ending == EndingTy::InDoubt)
      Entry.IsInDoubt = true;
    else if (Ending == EndingTy::Completed && Entry.IsPersistent)
      Entry.complete();
    else
      Table.Calls.erase(Place);
  }
  Table.NumCalls = Table.Calls.size();
}

void endInWindow(uintptr_t Window, std::optional<int> Target,
                 uint64_t LastNumber) {
  CallTableTy &Table = CallTableTy::get();
  const std::lock_guard Lock(Table.Mutex);
  for (auto Next = Table.Calls.begin(); Next != Table.Calls.end();) {
    const auto Place = Next++;
    if (const CallEntryTy &Entry = Place->second;
        Entry.Window == Window && Entry.Number <= LastNumber &&
        Target.value_or(Entry.Target) == Entry.Target)
      Table.Calls.erase(Place);
  }
  Table.NumCalls = Table.Calls.size();
}

void doubtAll() {
  CallTableTy &Table = CallTableTy::get();
  const std::lock_guard Lock(Table.Mutex);
  for (auto &[_, Entry] : Table.Calls)
    Entry.IsInDoubt = true;
}

void pin(CallKeyTy Key, RangeTy Range) {
  CallTableTy &Table = CallTableTy::get();
  const std::lock_guard Lock(Table.Mutex);
  Table.Pins.emplace(Key, pages::roundOut(Range));
  pages::giveUpAllIn(pages::roundOut(Range), GapTy::PagesPinned);
}

void unpin(CallKeyTy Key) {
  CallTableTy &Table = CallTableTy::get();
  const std::lock_guard Lock(Table.Mutex);
  Table.Pins.erase(Key);
}

WatchStartTy::WatchStartTy(RangeTy Range) {
  CallTableTy &Table = CallTableTy::get();
  Table.Mutex.lock();
  // Only whole pages are ever protected.
  const RangeTy Pages = pages::roundIn(Range);
  if (!Pages)
    return;
  for (const auto &[_, Pinned] : Table.Pins)
    IsPinned |= static_cast<bool>(Pinned & Pages);
  for (const auto &[Begin, End] : Table.Abandoned)
    IsPinned |= static_cast<bool>(RangeTy{Begin, End} & Pages);
  for (auto &[_, Entry] : Table.Calls)
    Entry.openWithin(Pages);
}

WatchStartTy::~WatchStartTy() { CallTableTy::get().Mutex.unlock(); }

std::vector<PendingCallTy> findUsersOf(RangeTy Range) {
  CallTableTy &Table = CallTableTy::get();
  const std::lock_guard Lock(Table.Mutex);
  std::vector<PendingCallTy> Users;
  auto Overlaps = [&](const BufferUseTy &Use) { return !!(Use.Range & Range); };
  for (const auto &[_, Entry] : Table.Calls) {
    if (!Entry.IsInForce || Entry.IsInDoubt)
      continue;
    if (!Entry.IsPartitioned && any_of(Entry.Uses, Overlaps))
      Users.push_back(Entry);
    for (auto Part = Entry.Parts.upper_bound(Range.Begin);
         Part != Entry.Parts.end() && Overlaps(Part->second.Uses[0]); ++Part)
      Users.push_back(Part->second);
  }
  return Users;
}

} // namespace pending_calls

} // namespace llvm::omp::target::force_sync
