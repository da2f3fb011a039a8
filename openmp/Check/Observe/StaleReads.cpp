//===- StaleReads.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Decides whether the host has read bytes of a mapping that are newer on the
// device. They are if the two ends differ, and the host has not changed its
// own.
//
//===----------------------------------------------------------------------===//

#include "Buffers/Patterns.h"
#include "Check/Observe/HostEnd.h"
#include "Support/Memory.h"

namespace llvm::omp::target::force_sync {

/// Reads what kernels have left for \p Part. Where they have left nothing of
/// the host's concern, it gives the bytes \p OfHost.
bool HostEndTy::readResults(RangeTy Part, const char *OfHost, char *To) {
  if (const GuardTy Guard(SystemLock); IsReleased) {
    const bool IsKept = RangeTy::at(DroppedAt, Dropped.size()).contains(Part);
    if (IsKept)
      std::copy_n(&Dropped[Part.Begin - DroppedAt], Part.size(), To);
    return IsKept;
  }
  if (const BufferPinTy Pin(*Buffer);
      !Pin || !Shared.Tracker.Devices.read(*Buffer, Buffer->toDevice(Part), To))
    return false;
  const uint32_t Mark = makePattern(MarkKindTy::Unwritten, Buffer->Mark);
  const auto First = static_cast<uintptr_t>(Buffer->toDevice(Part.Begin));
  for (size_t At = -First % sizeof(Mark); At + sizeof(Mark) <= Part.size();
       At += sizeof(Mark))
    if (!std::memcmp(To + At, &Mark, sizeof(Mark)))
      std::copy_n(OfHost + At, sizeof(Mark), To + At);
  // Each end has its own pointers.
  constexpr size_t MaxAsked = 64;
  size_t NumAsked = 0;
  uintptr_t Own, Other;
  for (size_t At = -Part.Begin % sizeof(Own); At + sizeof(Own) <= Part.size();
       At += sizeof(Own)) {
    std::memcpy(&Own, OfHost + At, sizeof(Own));
    std::memcpy(&Other, To + At, sizeof(Other));
    if (Own != Other && Other >> 32 && PlausibleAddresses.contains(Own) &&
        PlausibleAddresses.contains(Other) &&
        (++NumAsked > MaxAsked || isOfHost(Own)))
      std::memcpy(To + At, &Own, sizeof(Own));
  }
  return true;
}

uintptr_t HostEndTy::findStale(RangeTy Within) {
  constexpr size_t Word = sizeof(uint64_t), WindowSize = 256 << 10;
  SmallVector<RangeTy, 1> Parts;
  {
    const GuardTy Guard(SystemLock);
    Parts = Stale.find(Within, true);
  }
  std::vector<char> OfHost, OfDevice;
  for (const RangeTy Part : Parts)
    for (uintptr_t At = Part.Begin; At < Part.End; At += WindowSize) {
      hits::noteProgress();
      const RangeTy Window = RangeTy::at(At, WindowSize) & Part,
                    Words = RangeTy{Window.Begin & -Word,
                                    alignTo(Window.End, Word)} &
                            Host;
      OfHost.resize(Words.size());
      OfDevice.resize(Words.size());
      if (!readOpenOrClosed(Words, OfHost.data()) ||
          !readResults(Words, OfHost.data(), OfDevice.data()))
        continue;
      const GuardTy Guard(SystemLock);
      Bytes.putOwnWordsOver(Words, OfDevice.data());
      const char *Own = &OfHost[At - Words.Begin], *End = Own + Window.size();
      if (const char *Found =
              std::mismatch(Own, End, &OfDevice[At - Words.Begin]).first;
          Found != End)
        return At + (Found - Own);
    }
  return Within.End;
}

PlaceTy HostEndTy::report(StaleUseTy Use, uintptr_t Address) {
  const GuardTy Guard(ModelLock);
  // Best is the last kernel to run of those that were seen to change this word.
  const RangeTy Word =
      Buffer->toDevice(RangeTy::at(Address & -sizeof(float), sizeof(float)))
          .flatten();
  int Best = 0;
  for (const auto &[Kernel, Written, Changed] : Kernels)
    if (const int Score = 1 + 2 * (!Changed || Changed->findSpan(Word)) +
                          (Kernel.Stack == Buffer->LastWrite.Stack);
        Written.contains(Address) && Score >= Best) {
      Best = Score;
      Use.Kernel = Kernel;
    }
  if (Use.Kernel.Site)
    Shared.Model.tell(&DetectorTy::usedStale, Use);
  return Use.Kernel;
}

PlaceTy HostEndTy::reportIfStale(StaleUseTy::KindTy Kind, RangeTy Part) {
  const uintptr_t First = findStale(Part);
  const GuardTy Guard(SystemLock);
  return First == Part.End ? PlaceTy() : report({Kind, *Buffer, {}}, First);
}

LostResultsTy HostEndTy::findLost(RangeTy Part, const PlaceTy &Kernel) {
  const GuardTy Guard(SystemLock);
  Part = Part & RangeTy::at(DroppedAt, Dropped.size());
  LostResultsTy Lost{Part, std::vector<char>(Part.size()), Kernel,
                     Buffer->Made};
  if (!Part || !readOpenOrClosed(Part, Lost.Bytes.data()))
    return {};
  for (const RangeTy Old : Stale.find(Part, true))
    std::copy_n(&Dropped[Old.Begin - DroppedAt], Old.size(),
                &Lost.Bytes[Old.Begin - Part.Begin]);
  Bytes.putOwnWordsOver(Part, Lost.Bytes.data());
  return Lost;
}

void HostEndTy::takeRead(const HitTy &Hit, CallStackTy &Reader) {
  const WatchServiceTy::EventScopeTy Scope(
      Shared.Tracker.Host,
      Buffer->IsOnHostDevice ? nullptr : &Shared.GetThread());
  const RangeTy Read = Hit.Range & Host;
  // A look further on spares a sweep over unchanged bytes a fault for each.
  constexpr size_t LookAhead = 1 << 20, MaxIdleReads = 64;
  const uintptr_t First =
      findStale((Read | RangeTy::at(Read.Begin, LookAhead)) & Host);
  // A compiler may load a vector, and use only some of its lanes.
  const bool IsOneNumber =
      Hit.Kind != HitTy::Call && Read.size() <= sizeof(double);
  bool IsAllStale = Hit.Kind == HitTy::Call || Read == Hit.Range;
  for (uintptr_t At = Read.Begin;
       First < Read.End && !IsOneNumber && Hit.LaneSize && At < Read.End;
       At += Hit.LaneSize)
    IsAllStale &= findStale(RangeTy::at(At, Hit.LaneSize)) < At + Hit.LaneSize;

  const GuardTy Guard(SystemLock);
  RangeTy Over{Read.Begin, std::max(First, Read.End)};
  if (First < Read.End) {

    report({IsAllStale ? StaleUseTy::Read : StaleUseTy::MaybeRead,
            *Buffer,
            {},
            &Reader,
            (IsOneNumber ? Read.Begin : First) - Buffer->Host.Begin,
            IsOneNumber ? Read.size() : 0,
            Hit.Callee},
           First);
    NumReported += IsAllStale;
    Over = IsAllStale ? Host : Over;
  }
  if (++NumIdleReads == MaxIdleReads && Watch) {
    noteGap(GapTy::TooManyHarmlessReads);
    Over = Host;
  }
  Stale.set(Over, false);
  IsBehind = true;
  updateWatch(Over);
  Shared.Tracker.Host.commit();
}

void HostEndTy::keepResults() {
  constexpr size_t Word = sizeof(uint64_t), Least = 1 << 20;
  RangeTy Span;
  {
    const GuardTy Guard(SystemLock);
    for (const RangeTy Part : Stale.find(Host, true))
      Span = Span | Part;
  }
  Span = RangeTy{Span.Begin & -Word, alignTo(Span.End, Word)} & Host;
  // Other mappings need their share too.
  const RangeTy Kept =
      RangeTy::at(Span.Begin, std::max<int64_t>(Shared.Budget / 2, Least)) &
      Span;
  if (!(Kept == Span))
    reportIfStale(StaleUseTy::Dropped, Span);
  std::vector<char> OfHost(Kept.size()), Results(Kept.size());
  const bool IsRead = Kept && readOpenOrClosed(Kept, OfHost.data()) &&
                      readResults(Kept, OfHost.data(), Results.data());
  const GuardTy Guard(SystemLock);
  IsReleased = true;
  if (IsRead)
    Bytes.putOwnWordsOver(Kept, Results.data());
  if (!IsRead || Results == OfHost)
    return void(Stale = {});
  if (!(Kept == Span))
    noteGap(GapTy::TooLargeToSave);
  Stale.set({Kept.End, Host.End}, false);
  Shared.Budget -= static_cast<int64_t>(Results.size());
  Dropped = std::move(Results);
  DroppedAt = Kept.Begin;
}

} // namespace llvm::omp::target::force_sync
