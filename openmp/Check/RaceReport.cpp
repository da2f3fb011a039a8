//===- RaceReport.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What is said of a race, and the fix that fits it.
//
//===----------------------------------------------------------------------===//

#include "Check/RaceReport.h"

#include "llvm/Support/FormatVariadic.h"

namespace llvm::omp::target::force_sync {

std::string nameData(const NameTy *Variable) {
  return Variable ? printable(Variable->Text) : "a buffer";
}

static StringRef getVerb(const AccessTy &Access) {
  switch (Access.Action) {
  case ActionTy::Upload:
    return "uploads";
  case ActionTy::Download:
    return "downloads";
  case ActionTy::PeerCopy:
    return Access.IsWrite ? "copies to" : "copies from";
  case ActionTy::Kernel:
    if (Access.IsSeen)
      return Access.IsWrite ? "its kernel writes" : "its kernel takes";
    return Access.IsWrite ? "its kernel may write" : "its kernel may read";
  case ActionTy::Release:
    return "releases the device's";
  default:
    return Access.IsWrite ? "wrote" : "read";
  }
}

static StringRef getNoun(const AccessTy &Access) {
  constexpr StringLiteral Nouns[] = {"upload", "download", "copy", "kernel",
                                     "release"};
  return Nouns[static_cast<size_t>(Access.Action)];
}

static std::string describeUse(const AccessTy &Access,
                               const std::string &Data) {
  return formatv("{0} {1} ({2})", getVerb(Access), Data,
                 describeSize(Access.Range.size()));
}

static void describeSecond(FindingWordsTy &Words, const AccessTy &First,
                           const AccessTy &Second, const std::string &Data) {
  const RangeTy Shared = First.Range & Second.Range;
  std::string Deed;
  if (Second.Action == ActionTy::HostReturn) {
    Deed = Data + " went out of scope";
    Words.SecondLabel = "gone at";
    Words.Second = "where the function that owns it has returned";
  } else if (Second.Action == ActionTy::HostFree) {
    Deed = "the host freed " + Data;
    Words.SecondLabel = "freed at";
  } else if (Second.Action == ActionTy::HostCall) {
    Deed = formatv("{0} was given {1} to {2}", Second.Callee, Data,
                   Second.IsWrite ? "fill" : "read");
    Words.SecondLabel = "used at";
    Words.Second =
        formatv("{0} of {1}", Second.Callee, describeSize(Shared.size()));
  } else if (Second.isByHost()) {
    Deed = formatv("the host {0} {1}", getVerb(Second), Data);
    Words.SecondLabel = Second.IsWrite ? "written at" : "read at";
    Words.Second = formatv("byte {0}", Shared.Begin - First.Range.Begin);
    if (!Second.Place.Stack)
      Words.Note = "no watchpoint was on that byte, so the write was found by "
                   "comparing, and has no line";
  } else {
    Deed = formatv("{0} {1} uses {2}",
                   Second.Action == First.Action       ? "another"
                   : Second.Action == ActionTy::Upload ? "an"
                                                       : "a",
                   getNoun(Second), Data);
    if (Second.Action == ActionTy::Release)
      Deed = Data + " was released on the device";
    Words.SecondLabel = Second.Occurrence ? "and nowait" : "used at";
    Words.Second = describeUse(Second, Data);
  }
  Words.Headline =
      formatv("{0} before its {1} was waited for", Deed, getNoun(First));
}

static std::string advise(const FindingRecordTy &Record, const AccessTy &First,
                          const AccessTy &Second, const std::string &Data) {
  const std::string One = Record.First.getLead().describe(),
                    Other = Record.Second.getLead().describe();
  if (Second.Action == ActionTy::HostReturn)
    return formatv("add a taskwait after {0}, before the function returns",
                   One);
  if (!Record.Second.Line)
    return formatv("add a taskwait after {0}, before the host changes {1}", One,
                   Data);
  const TaskTy *Task = Second.Task.get();
  if (Task && Task->IsExplicit && Task->ParentId == First.Task->ParentId) {
    const std::string Item = Record.Variable.empty() ? "the buffer" : Data;
    auto GetClause = [&](const AccessTy &Access) {
      return formatv("depend({0}: {1})", Access.IsWrite ? "inout" : "in", Item)
          .str();
    };
    return formatv(
        "add {0} at {1} and {2} {3} {4}, or a taskwait between the two",
        GetClause(First), One, GetClause(Second),
        Second.isByHost() ? "to the task of" : "at", Other);
  }
  if (!Task || Task->Id != First.Task->ParentId)
    return formatv("{0} runs in another task or thread, so add a taskwait "
                   "after {1} and make {0} follow it, as by a barrier",
                   Other, One);
  return formatv("add a taskwait before {0}, or drop the {1} at {2}", Other,
                 First.Place.Site->IsCall ? "_async" : "nowait", One);
}

void reportRace(FindingTableTy &Findings, const AccessTy &First,
                const AccessTy &Second, bool IsCertain) {
  const NameTy *Variable = First.Variable ? First.Variable : Second.Variable;
  auto Describe = [&](FindingTy &Finding) {
    FindingRecordTy &Record = Finding.Record;
    const std::string Data = nameData(Variable);
    Finding.Awaited = First.Task;
    Finding.Words.FirstLabel =
        First.Place.Site->IsCall ? "async call" : "nowait";
    Finding.Words.First = describeUse(First, Data);
    describeSecond(Finding.Words, First, Second, Data);
    if (!IsCertain)
      Finding.Words.Note =
          First.IsSeen && Second.IsSeen
              ? "this is right if they use atomics, keep to different parts, "
                "or are ordered by means that cannot be seen"
              : "which bytes a kernel reads cannot be seen, so this is right "
                "if the two keep to different parts";
    Record.Advice = advise(Record, First, Second, Data);
    Record.Summary = formatv("{0}race on {1} between {2} and {3}",
                             IsCertain ? "" : "possible ", Data,
                             Record.First.getLead().describe(),
                             Record.Second.getLead().describe());
    Record.Selector = Findings.getSelector(*First.Place.Site);
  };
  Findings.add({"race", First.Place, Second.Place, Variable, IsCertain},
               Describe, {First.Task->Id, Second.Task ? Second.Task->Id : 0},
               First.Occurrence);
}

void reportUnwaited(FindingTableTy &Findings, const PlaceTy &Place) {
  Findings.add(
      {"unwaited", Place, {}, nullptr, /*IsCertain=*/false},
      [&](FindingTy &Finding) {
        const std::string Where = Finding.Record.First.getLead().describe();
        Finding.Words.Headline =
            "the program ends under a task that nothing has waited for";
        Finding.Words.FirstLabel = Place.Site->IsCall ? "async call" : "nowait";
        Finding.Words.Note = "the runtime may be torn down, and the task's "
                             "data gone, before it runs";
        Finding.Record.Advice = "add a taskwait after " + Where;
        Finding.Record.Summary =
            "the task at " + Where + " is never waited for";
      });
}

} // namespace llvm::omp::target::force_sync
