//===- FindingTable.cpp ---------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The findings of this process.
//
//===----------------------------------------------------------------------===//

#include "Check/Findings/FindingTable.h"
#include "Check/Findings/FortranWait.h"

#include "llvm/Support/MathExtras.h"

namespace llvm::omp::target::force_sync {

FindingTableTy::FindingTableTy(const ProcessTy &Process, SiteTableTy &Sites,
                               CallStackTableTy &Stacks, LogWriterTy &Log,
                               CensusWriterTy &Census, const OptionsTy &Options)
    : Process(Process), Sites(Sites), Stacks(Stacks), Log(Log), Census(Census),
      IsQuiet(Options.Check == "quiet") {
  if (const StringRef Path = Options.SuppressFile; !Path.empty())
    if (Error Err =
            SiteListTy::fromSetting(("@" + Path).str()).moveInto(Suppressions))
      warn("nothing is suppressed: " + toString(std::move(Err)));
}

/// Returns whether \p Function is handed a kernel's body, as a forall is.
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
  if (!Place.Site)
    return Stacks.describeHost(*Place.Stack);
  Side.Stack = Stacks.getCallers(*Place.Stack, *Place.Site);
  // An optimizer may leave the launch no line, and its caller is not to blame.
  const std::vector<FrameTy> &Frames = Stacks.resolve(*Place.Stack);
  const bool IsLaunchLost = !Frames.empty() && !Frames.front().Line &&
                            Frames.front().Function != Side.Function &&
                            !takesBody(Frames.front().Function);
  if (Place.Kernel && takesBody(Place.Kernel->Function) && !IsLaunchLost)
    if (const auto Launch = find_if(Side.Stack,
                                    [](const FrameTy &Frame) {
                                      return !takesBody(Frame.Function) &&
                                             !isInLibrary(Frame);
                                    });
        Launch != Side.Stack.end())
      Side.Launch = *Launch;
  return Side;
}

std::string FindingTableTy::nameData(const FindingKeyTy &Key) {
  if (Key.Variable)
    return printable(Key.Variable->Text);
  SiteTy *Made = Key.Kind == FindingKindTy::Race ? Key.Made : Key.Second.Site;
  const FrameTy Place =
      FrameTy::from(Sites.locate(Made ? *Made : *Key.First.Site));
  if (!Place.Line)
    return "unnamed data";
  return (Made ? "the buffer made at " : "the data of ") + Place.describe();
}

/// Findings that differ in their addresses may have the same lines, and then
/// share an entry.
FindingTableTy::EntryTy &FindingTableTy::enter(const NewsTy::FoundTy &Found) {
  const FindingKeyTy &Key = Found.Key;
  EntryTy New;
  New.Record.Kind = getName(Key.Kind);
  New.Record.IsCertain = Key.IsCertain;
  New.Record.Count = 0;
  New.Record.Variable = Key.Variable ? Key.Variable->Text : "";
  New.Record.First = describe(Key.First);
  New.Record.Second = describe(Key.Second);
  if (Key.Host)
    if (SideTy Host = describe({nullptr, Key.Host}); Host.Line)
      New.Record.Host = std::move(Host);
  New.Record.IsSuppressed =
      Suppressions && New.Record.isMatchedBy(*Suppressions);
  if (Found.Sighting.Occurrence)
    New.Record.Selector =
        SiteListTy::getExactSelector(Sites.locate(*Key.First.Site));
  if (Process.Rank)
    New.Record.Ranks = {*Process.Rank};
  New.Record.unifySpellings();
  New.Data = nameData(Key);
  New.Describe = [this](const PlaceTy &Place) { return describe(Place); };
  Found.Describe(New);

  const auto [Place, IsNew] = ByLines.try_emplace(New.Record.getKey(), New);
  EntryTy &Entry = Place->second;
  const bool IsStronger = New.Record.isStrongerThan(Entry.Record);
  if (IsStronger) {
    New.Record.Count = Entry.Record.Count;
    New.LastParties = Entry.LastParties;
    Entry = std::move(New);
  }
  if ((IsNew || IsStronger) && !is_contained(HeldBack, &Entry))
    HeldBack.push_back(&Entry);
  return Entry;
}

void FindingTableTy::add(const NewsTy::FoundTy &Found) {
  // A search makes the tasks that raced late, and a few are enough for that.
  constexpr size_t NumOccurrences = 8;
  EntryTy *&Known = ByAddresses[Found.Key];
  bool HasChanged = !Known;
  FORCE_SYNC_ASSERT(Known || Found.Describe, "a new finding comes with words");
  if (!Known)
    Known = &enter(Found);
  FindingRecordTy &Record = Known->Record;
  if (Found.Key.IsLead && !Record.LeadScore)
    return;
  if (Found.NumRetracted) {
    Record.Count -= std::min(Record.Count, Found.NumRetracted);
    return record(*Known);
  }
  const auto [Parties, Occurrence] = Found.Sighting;
  if (!Parties.first || std::exchange(Known->LastParties, Parties) != Parties)
    HasChanged |= isPowerOf2_64(++Record.Count);
  if (Occurrence && Record.Occurrences.size() < NumOccurrences &&
      !is_contained(Record.Occurrences, Occurrence))
    Record.Occurrences.push_back(Occurrence);
  // It is recorded now, since the process may be killed before its end.
  if (HasChanged || HasFinished)
    record(*Known);
  if (!Known->IsShown && (!Known->IsWaitedFor || HasFinished)) {
    erase(HeldBack, Known);
    show(*Known);
  }
}

void FindingTableTy::record(EntryTy &Entry) {
  Entry.Record.unifySpellings();
  Entry.Record.Text = formatFinding(Entry.Record, Entry.Words, Process);
  Census.write(Entry.Record, Entry.IsShown && !Entry.IsRepeat && !IsQuiet &&
                                 !Entry.Record.LeadScore);
}

void FindingTableTy::show(EntryTy &Entry) {
  Entry.IsShown = true;
  Entry.IsWaitedFor = nullptr;
  if (const FindingRecordTy &Record = Entry.Record; !Record.IsSuppressed) {
    const auto [Cause, IsNew] =
        ShownCauses.emplace(Record.getCause(), Record.IsCertain);
    Entry.IsRepeat = !IsNew && (Cause->second || !Record.IsCertain);
    Cause->second |= Record.IsCertain;
  }
  record(Entry);
  // Whether a lead is shown depends on how the run ends, which omp-sync sees.
  if (Entry.Record.IsSuppressed || Entry.Record.LeadScore)
    return;
  Log.write(Entry.Record);
  if (!IsQuiet && !Entry.IsRepeat)
    writeAll(STDERR_FILENO, Entry.Record.Text);
}

FrameTy FindingTableTy::describeWait(CallStackTy &Stack) {
  if (std::optional<FrameTy> Wait = findFortranWait(Sites, Stack))
    return *Wait;
  // A caller's line would mislead.
  const std::vector<FrameTy> &Frames = Stacks.resolve(Stack);
  if (!Frames.empty() && !Frames.front().Line &&
      !Frames.front().Function.empty())
    return {};
  return describe({nullptr, &Stack});
}

/// A compiler may give a load the line that uses its value, which can lie past
/// the wait. Another wait before that line would not help.
static void noteWait(FindingTy &Finding, const FrameTy &Wait) {
  FindingRecordTy &Record = Finding.Record;
  Record.Wait = Wait;
  Record.unifySpellings();
  const FrameTy &First = Record.First.getLead(),
                &Second = Record.Second.getLead();
  if (Second.File != Record.Wait->File || Second.Function != Wait.Function ||
      Second.Line <= Wait.Line ||
      (First.File == Second.File && First.Line > Wait.Line) ||
      !StringRef(Record.Advice).starts_with("add a taskwait before"))
    return;
  Record.Advice = "add a taskwait after " + First.describe();
  if (Finding.Words.Note.empty())
    Finding.Words.Note =
        "the access came before the wait, so the compiler may have "
        "given it the line that uses its value";
}

void FindingTableTy::showWaitedFor(function_ref<CallStackTy &()> GetWait) {
  std::optional<FrameTy> Wait;
  for (EntryTy *Entry : HeldBack) {
    if (!Entry->IsWaitedFor())
      continue;
    if (!Wait)
      Wait = describeWait(GetWait());
    if (Wait->Line)
      noteWait(*Entry, *Wait);
    show(*Entry);
  }
  erase_if(HeldBack, [](const EntryTy *Entry) { return Entry->IsShown; });
}

void FindingTableTy::finish() {
  HasFinished = true;
  for (EntryTy *Entry : std::exchange(HeldBack, {}))
    show(*Entry);
  for (auto &[Key, Entry] : ByLines)
    if (!isPowerOf2_64(Entry.Record.Count))
      record(Entry);
}

} // namespace llvm::omp::target::force_sync
