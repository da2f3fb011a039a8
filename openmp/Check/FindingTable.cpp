//===- FindingTable.cpp ---------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The findings of this process.
//
//===----------------------------------------------------------------------===//

#include "Check/FindingTable.h"

#include "llvm/Support/MathExtras.h"

namespace llvm::omp::target::force_sync {

FindingTableTy::FindingTableTy(const ProcessTy &Process, SiteTableTy &Sites,
                               CallStackTableTy &Stacks, LogWriterTy &Log,
                               CensusWriterTy &Census)
    : Process(Process), Sites(Sites), Stacks(Stacks), Log(Log), Census(Census),
      IsQuiet(StringRef(getenv(CheckVariable)) == "quiet") {
  if (const StringRef Path = getenv(SuppressVariable); !Path.empty())
    if (Error Err =
            SiteListTy::fromSetting(("@" + Path).str()).moveInto(Suppressions))
      warn("nothing is suppressed: " + toString(std::move(Err)));
  Census.write(Coverage);
}

static bool isInLibrary(const FrameTy &Frame) {
  const StringRef File = Frame.File;
  return !Frame.Line || File.starts_with("/usr/include/") ||
         File.contains("/include/c++/") || File.contains("/lib/clang/");
}

/// A function that is handed a kernel's body, as a forall is.
static bool takesBody(StringRef Function) {
  return Function.contains('<') &&
         (Function.contains("lambda") || Function.contains("$_"));
}

SideTy FindingTableTy::describe(const PlaceTy &Place) {
  SideTy Side;
  if (Place.Site)
    static_cast<FrameTy &>(Side) = FrameTy::from(Sites.locate(*Place.Site));
  if (!Place.Stack)
    return Side;
  if (!Place.Site) {
    ArrayRef<FrameTy> Frames = Stacks.resolve(*Place.Stack);
    const ArrayRef<FrameTy> Own = Frames.drop_while(isInLibrary);
    Frames = Own.empty() ? Frames : Own;
    if (!Frames.empty())
      static_cast<FrameTy &>(Side) = Frames.front();
    for (const FrameTy &Frame : Frames.drop_front(!Frames.empty()))
      if (Frame.Line && Frame.describe() != Side.describe())
        Side.Stack.push_back(Frame);
  } else {
    Side.Stack = Stacks.getCallers(*Place.Stack, *Place.Site);
  }
  if (Place.Kernel && takesBody(Place.Kernel->Function))
    if (const auto Launch = find_if(Side.Stack,
                                    [](const FrameTy &Frame) {
                                      return !takesBody(Frame.Function) &&
                                             !isInLibrary(Frame);
                                    });
        Launch != Side.Stack.end())
      Side.Launch = *Launch;
  return Side;
}

std::string FindingTableTy::getSelector(SiteTy &Site) {
  return SiteListTy::getExactSelector(Sites.locate(Site));
}

bool FindingTableTy::isSuppressed(const FindingRecordTy &Record) {
  auto Matches = [&](const FrameTy &Frame) {
    return Frame.Line && Suppressions->match(Frame.getLocation());
  };
  return Suppressions && (Matches(Record.First) || Matches(Record.Second) ||
                          any_of(Record.First.Stack, Matches) ||
                          any_of(Record.Second.Stack, Matches));
}

void FindingTableTy::add(const FindingKeyTy &Key,
                         function_ref<void(FindingTy &)> Describe,
                         std::pair<uint64_t, uint64_t> Pair,
                         uint64_t Occurrence) {
  constexpr size_t MaxKeys = 2000, MaxOccurrences = 8;
  if (ByAddresses.size() >= MaxKeys + (Key.IsCertain ? MaxKeys : 0) &&
      !ByAddresses.count(Key))
    return noteGap("there were more findings than are kept");
  FindingTy *&Known = ByAddresses[Key];
  bool HasChanged = !Known;
  if (!Known) {
    FindingTy New;
    New.Record.Kind = Key.Kind;
    New.Record.IsCertain = Key.IsCertain;
    New.Record.Count = 0;
    New.Record.Variable = Key.Variable ? Key.Variable->Text : "";
    New.Record.First = describe(Key.First);
    New.Record.Second = describe(Key.Second);
    New.Record.IsSuppressed = isSuppressed(New.Record);
    if (Process.Rank)
      New.Record.Ranks = {*Process.Rank};
    Describe(New);
    const auto [Entry, IsNew] = ByLines.try_emplace(New.Record.getKey(), New);
    Known = &Entry->second;
    const bool IsStronger = Key.IsCertain && !Known->Record.IsCertain;
    if (IsStronger) {
      New.Record.Count = Known->Record.Count;
      New.LastPair = Known->LastPair;
      *Known = std::move(New);
    }
    if ((IsNew || IsStronger) && !is_contained(Unshown, Known))
      Unshown.push_back(Known);
  }
  FindingRecordTy &Record = Known->Record;
  if (!Pair.first || std::exchange(Known->LastPair, Pair) != Pair)
    HasChanged |= isPowerOf2_64(++Record.Count);
  if (Occurrence && Record.Occurrences.size() < MaxOccurrences &&
      !is_contained(Record.Occurrences, Occurrence))
    Record.Occurrences.push_back(Occurrence);
  // Now, since the process may be killed before its end.
  if (HasChanged || HasFinished)
    record(*Known);
  if (!Known->IsShown && (!Known->Awaited || HasFinished)) {
    erase(Unshown, Known);
    show(*Known);
  }
}

void FindingTableTy::record(FindingTy &Finding) {
  Finding.Record.Text = formatFinding(Finding.Record, Finding.Words, Process);
  Census.write(Finding.Record,
               Finding.IsShown && !IsQuiet && !Finding.Record.LeadScore);
}

void FindingTableTy::show(FindingTy &Finding) {
  Finding.IsShown = true;
  Finding.Awaited = nullptr;
  record(Finding);
  // Whether a lead is shown depends on how the run ends, which omp-sync sees.
  if (Finding.Record.IsSuppressed || Finding.Record.LeadScore)
    return;
  Log.write(Finding.Record);
  if (!IsQuiet)
    writeAll(STDERR_FILENO, Finding.Record.Text);
}

static bool isRipe(const FindingTy *Finding) {
  return Finding->Awaited && Finding->Awaited->Stamp.isOver();
}

bool FindingTableTy::hasRipe() const { return any_of(Unshown, isRipe); }

void FindingTableTy::showRipe(CallStackTy &Wait) {
  const SideTy Place = describe({nullptr, &Wait});
  for (FindingTy *Finding : Unshown)
    if (isRipe(Finding)) {
      if (Place.Line)
        Finding->Record.Wait = Place;
      show(*Finding);
    }
  erase_if(Unshown, [](const FindingTy *Finding) { return Finding->IsShown; });
}

void FindingTableTy::noteTask() {
  if (isPowerOf2_64(++Coverage.NumTasks) || HasFinished)
    Census.write(Coverage);
}

void FindingTableTy::noteGap(StringRef Gap) {
  if (Coverage.addGap(Gap))
    Census.write(Coverage);
}

void FindingTableTy::finish() {
  HasFinished = true;
  for (FindingTy *Finding : std::exchange(Unshown, {}))
    show(*Finding);
  for (auto &[Key, Finding] : ByLines)
    if (!isPowerOf2_64(Finding.Record.Count))
      record(Finding);
  Census.write(Coverage);
}

} // namespace llvm::omp::target::force_sync
