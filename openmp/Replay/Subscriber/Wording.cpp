//===- Wording.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Makes findings of a replay's results.
//
//===----------------------------------------------------------------------===//

#include "Replay/Subscriber/Wording.h"
#include "Check/Findings/Wording.h"
#include "Support/Text.h"

#include "llvm/Support/FormatVariadic.h"

namespace llvm::omp::target::force_sync::replay {

namespace {
/// In these texts, {0} is the variable, {1} its element, {2} the first
/// statement, {3} the kernel and {4} the finding's second place.
struct WordsTy {
  const char *Cause, *Headline, *Advice;
  const char *Note = "";
};
} // namespace

// clang-format off
static constexpr WordsTy RaceWords[] = {
    {"update",
     "threads of a kernel update {1} at the same time, so an update is lost",
     "make the update at {2} atomic"},
    {"teams",
     "the teams of a kernel add their reductions to {1} at the same time, so a team's part is lost",
     "give the teams construct at {3} the same reduction clause"},
    {"locks",
     "threads of a kernel update {1} in critical sections that do not exclude each other, so an update is lost",
     "make the update at {2} atomic, or use a reduction",
     "a critical section excludes only those of the same name, and only within one team"},
    {"scratch",
     "threads of a kernel use {1} as scratch at the same time, so one reads back what another has written",
     "make what is written at {2} private, or declare it inside the loop"},
    {"order",
     "a thread of a kernel reads {1} while another writes it, so the result depends on their order",
     "put a barrier between the two statements; if they are in two iterations or teams, write to another array or split the kernel"},
    {"overwrite",
     "threads of a kernel write different values to {1}, so their order decides which one stays",
     "let only one thread write it at {2}, or make it private; if any of the values will do, use atomic write"}};

static constexpr WordsTy Differs{"",
    "a kernel's results on the device are not what its CPU version gives from the same input, first in {1}",
    "look in the kernel at {3} for code that only the device runs, undefined behaviour or a fault of the compiler"};
static constexpr WordsTy DiffersByRounding{"rounding",
    "a kernel's results on the device are not its CPU version's, and {1} turns on rounding",
    "try -ffp-contract=off; to be safe on any device, have the kernel at {3} compare with a tolerance"};
static constexpr WordsTy Stale{"upload",
    "a kernel reads {1}, which the host has changed since it was copied, and that changes its results",
    "upload {0} with target update after the host has written it, and download it before that if kernels write it too"};
static constexpr WordsTy Lost{"download",
    "a later kernel reads {1} as the host has it, since what this kernel wrote there was never downloaded",
    "download {0} after {3}: map it with tofrom at {4}",
    "this is right only if the later kernel is meant to start from the old values"};
static constexpr WordsTy Uninitialized{"",
    "a kernel reads {1}, which nothing has written, and that changes its results",
    "set {0} on the device before {3}, or set it on the host and map it with to at {4}"};
static constexpr WordsTy UninitializedPrivate{"private",
    "a kernel reads a private copy or a local variable that nothing has written, and that changes its results",
    "set each private variable of the kernel at {3} before it is read, or make it firstprivate"};
static constexpr WordsTy HostPointerInData{"",
    "a kernel follows an address of the host that it has found in {0}",
    "map what the statement at {2} points to, or give the kernel a copy of the value"};
static constexpr WordsTy HostPointerArgument{"argument",
    "a kernel follows the pointer {0}, which holds an address of the host",
    "map what {0} points to, at {3} or before it; where a device's address is expected, pass it with use_device_ptr"};
// clang-format on

/// A compiler makes functions of a kernel, under names of its own.
static void nameAsInSource(FrameTy &Frame, const FrameTy &Kernel) {
  if (StringRef(Frame.Function).starts_with("__omp_offloading_"))
    Frame.Function = Kernel.Function;
}

static std::string describe(const ThreadIdTy &Id) {
  const RangeTy Own = Id.Iterations;
  const std::string Team =
      Id.Team == ThreadIdTy::None ? "" : "team " + std::to_string(Id.Team);
  std::string Thread = Id.Thread == ThreadIdTy::None
                           ? Team
                           : "thread " + std::to_string(Id.Thread) +
                                 (Team.empty() ? "" : " of " + Team);
  if (!Own)
    return Thread;
  return Own.size() == 1
             ? formatv("iteration {0} ({1})", Own.Begin, Thread).str()
             : formatv("one of iterations {0} to {1} ({2})", Own.Begin,
                       Own.End - 1, Thread)
                   .str();
}

namespace {
/// This owns all that the words need, since they are made later.
struct DescriberOfResultTy {
  ResultTy Result;
  TrackerTy *Tracker;
  PlaceTy Launch;
  uint64_t LaunchNumber;
  /// This is the size of the buffer, or zero if there is none.
  uint64_t Size = 0;
  bool IsMapping = false, IsCopy = false, IsLost = false;
  /// These are of the buffer that a wild index comes from.
  const NameTy *IndexName = nullptr;
  PlaceTy IndexWriter = {};

  void operator()(FindingTy &Finding) const {
    FindingRecordTy &Record = Finding.Record;
    for (const AccessTy &Access : Result.Statements)
      Record.Statements.push_back(
          {Finding.Describe({nullptr, &getStack(*Tracker, Access)}),
           Access.IsWrite,
           Result.Kind == ResultTy::Race ? describe(Access.By) : ""});
    const SideTy Kernel = Finding.Describe(Launch);
    for (StatementTy &Statement : Record.Statements) {
      nameAsInSource(Statement, Kernel);
      for (FrameTy &Caller : Statement.Stack)
        nameAsInSource(Caller, Kernel);
    }
    Record.unifySpellings();
    Record.LaunchNumber = LaunchNumber;
    Record.IsScalar = Size && Size == Result.ElementSize;
    if (!Size && Record.Variable.empty())
      Finding.Data = Result.Kind == ResultTy::Race
                         ? "a variable that they share"
                         : "an argument";
    Finding.Words.FirstLabel = "kernel";
    if (IsLost)
      Record.Details["released"] = true;
    else
      Finding.Words.First = "launch " + std::to_string(LaunchNumber);
    if (Record.Second.Line && Result.Kind != ResultTy::Differs && Size)
      Finding.Words.SecondLabel = IsCopy      ? "copied at"
                                  : IsMapping ? "mapped at"
                                              : "allocated";
    if (Result.Kind == ResultTy::Overread || Result.Kind == ResultTy::Overrun)
      wordBounds(Finding);
    else
      word(Finding);
  }

private:
  const WordsTy &chooseWords() const {
    switch (Result.Kind) {
    case ResultTy::Race:
      return RaceWords[static_cast<size_t>(Result.Cause)];
    case ResultTy::Differs:
      return Result.TurnsOnRounding ? DiffersByRounding : Differs;
    case ResultTy::Stale:
      return IsLost ? Lost : Stale;
    case ResultTy::Uninitialized:
      return Uninitialized;
    case ResultTy::UninitializedPrivate:
      return UninitializedPrivate;
    case ResultTy::HostArgument:
      return HostPointerArgument;
    default:
      return HostPointerInData;
    }
  }

  std::string nameElement(FindingTy &Finding) const {
    if (!Size || !Result.Address || Finding.Record.IsScalar ||
        Result.Offset < 0)
      return Finding.Data;
    Finding.Record.Details["offset"] = Result.Offset;
    if (!Result.ElementSize || Result.Offset % Result.ElementSize)
      return formatv("byte {0} of {1}", Result.Offset, Finding.Data);
    Finding.Record.Details["element"] = Result.Offset / Result.ElementSize;
    return formatv("element {0} of {1}", Result.Offset / Result.ElementSize,
                   Finding.Data);
  }

  void word(FindingTy &Finding) const {
    FindingRecordTy &Record = Finding.Record;
    const WordsTy &Words = chooseWords();
    const std::string Kernel = Record.First.getLead().describe();
    const std::string Values[] = {Finding.Data, nameElement(Finding),
                                  Record.Statements.empty()
                                      ? Kernel
                                      : Record.Statements.front().describe(),
                                  Kernel, Record.Second.describe()};
    Record.Cause = Words.Cause;
    Finding.Words.Headline = fillIn(Words.Headline, Values);
    Finding.Words.Note = Words.Note;
    const bool WantsReduction = Result.Kind == ResultTy::Race &&
                                Result.Cause == RaceCauseTy::Update &&
                                (Record.IsScalar || !Size);
    Record.Advice = fillIn(
        WantsReduction
            ? "name it in a reduction clause, or make the update at {2} atomic"
            : Words.Advice,
        Values);
    Record.Summary =
        (Record.IsCertain ? "" : "possible ") + Record.Kind +
        (Record.Variable.empty() && !Size ? "" : " " + Finding.Data) +
        fillIn(Record.Statements.empty() ? " at {3}"
                                         : " at {2}, in the kernel at {3}",
               Values);
    if (Result.Kind == ResultTy::Differs) {
      Record.Details["device_value"] = Result.OnDevice;
      Record.Details["cpu_value"] = Result.OnCPU;
      Finding.Words.Note =
          "the device has " + Result.OnDevice + ", and the CPU " + Result.OnCPU;
    }
    if (Result.Level == ResultTy::Lead)
      Record.LeadScore = Result.TurnsOnRounding ? 80 : 10;
  }

  void wordBounds(FindingTy &Finding) const {
    FindingRecordTy &Record = Finding.Record;
    const auto [First, End] = Result.Used;
    const bool IsWrite = Result.Kind == ResultTy::Overrun, IsPast = First == 0;
    const uint64_t Distance = IsPast ? End - Size : -First;
    const int64_t Unit = Result.ElementSize && Size % Result.ElementSize == 0
                             ? Result.ElementSize
                             : 1;
    Finding.Words.Headline =
        formatv("a kernel {0} {1} byte{2} {3} of {4}",
                IsWrite ? "wrote" : "read", Distance, Distance == 1 ? "" : "s",
                IsPast ? "past the end" : "before the start", Finding.Data);
    Finding.Words.Second = formatv("{0} bytes", Size);
    Finding.Words.Note =
        formatv("at least {0} {1} are used, and {2} {3}", (End - First) / Unit,
                Unit == 1 ? "bytes" : "elements", Size / Unit,
                IsMapping ? "mapped" : "allocated");
    Record.Details["used"] = json::Array{First, End};
    Record.Details["mapped"] = json::Array{0, Size};
    wordOutOfBounds(Finding,
                    IsWrite ? formatv("overrun of {0} by {1}", Finding.Data,
                                      describeSize(Distance))
                                  .str()
                            : "overread of " + Finding.Data,
                    IsMapping);
    if (!Record.IsCertain)
      Record.Summary = "possible " + Record.Summary;
    if (!IndexName || !IndexWriter.Site)
      return;
    const std::string Values[] = {
        printable(IndexName->Text), IndexWriter.Kernel ? "kernel" : "copy",
        Finding.Describe(IndexWriter).getLead().describe()};
    Finding.Words.Note = fillIn("it stays in bounds with zeros in {0}, which "
                                "the {1} at {2} has written last",
                                Values);
    Record.Advice = fillIn("look at what the {1} at {2} puts in {0}", Values);
  }
};
} // namespace

static FindingKindTy getKind(ResultTy::KindTy Kind) {
  switch (Kind) {
  case ResultTy::Race:
    return FindingKindTy::KernelRace;
  case ResultTy::Differs:
    return FindingKindTy::Differs;
  case ResultTy::Stale:
    return FindingKindTy::Stale;
  case ResultTy::Uninitialized:
  case ResultTy::UninitializedPrivate:
    return FindingKindTy::Uninitialized;
  case ResultTy::Overread:
    return FindingKindTy::Overread;
  case ResultTy::Overrun:
    return FindingKindTy::Overrun;
  case ResultTy::HostPointer:
  case ResultTy::HostArgument:
    break;
  }
  return FindingKindTy::HostPointer;
}

void report(FindingQueueTy &Findings, const ResultTy &Result,
            const TrackedSubjectTy &Subject) {
  const PlaceTy &Kernel = Subject.Construct.Place;
  FindingKeyTy Key{getKind(Result.Kind), Kernel, Kernel,
                   Subject.findArgument(Result.Address),
                   Result.Level == ResultTy::Certain};
  Key.Host = Result.HostStatement;
  Key.IsLead = Result.Level == ResultTy::Lead;
  DescriberOfResultTy Describer{Result, &Subject.Construct.Tracker, Kernel,
                                Subject.Number};
  if (Result.Buffer) {
    const BufferTy &Buffer = Subject.getBuffer(*Result.Buffer);
    Describer.IsMapping = static_cast<bool>(Buffer.Host);
    Describer.IsCopy = Result.Kind == ResultTy::Stale && Buffer.LastCopy.Site;
    Describer.Size = Buffer.Host ? Buffer.Host.size() : Buffer.Range.size();
    Key.Variable = Subject.getVariable(*Result.Buffer);
    if (Result.Kind != ResultTy::Differs)
      Key.Second = Describer.IsCopy ? Buffer.LastCopy : Buffer.Made;
    if (const LostResultsTy &Results = Subject.getLost(*Result.Buffer);
        Result.Kind == ResultTy::Stale && Results.Host && !Key.Host) {
      Describer.IsLost = true;
      Describer.IsCopy = false;
      Key.First = Results.Kernel;
      Key.Second = Results.Mapped;
    }
  } else if (Result.Kind == ResultTy::HostArgument) {
    Key.Second = {};
  }
  if (Result.IndexBuffer) {
    Describer.IndexName = Subject.getVariable(*Result.IndexBuffer);
    Describer.IndexWriter = Subject.getBuffer(*Result.IndexBuffer).LastWrite;
  }
  Findings.add(Key, [&] { return Describer; });
}

} // namespace llvm::omp::target::force_sync::replay
