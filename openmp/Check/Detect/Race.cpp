//===- Race.cpp -----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Finds an access of memory that a task which has not been waited for is using.
//
//===----------------------------------------------------------------------===//

#include "Check/Detect/Detector.h"

#include "llvm/Support/FormatVariadic.h"

namespace llvm::omp::target::force_sync {

static bool haveOpposedBytes(const AccessTy &First, const AccessTy &Second,
                             RangeTy Shared) {
  // Whatever the host writes, a download would have undone.
  if (Second.isByHost() && Second.IsWrite)
    return true;
  const bool AreBothKernels =
      First.Action == ActionTy::Kernel && Second.Action == ActionTy::Kernel;
  if (AreBothKernels && First.Changes && Second.Changes)
    return First.Changes->meets(*Second.Changes, Shared);
  if (AreBothKernels && First.IsWrite && Second.IsWrite)
    return static_cast<bool>(First.findChanged(Shared) &
                             Second.findChanged(Shared));
  return First.findChanged(Shared) || Second.findChanged(Shared);
}

/// Returns whether both send the same bytes to the same place.
static bool areSameCopy(const AccessTy &First, const AccessTy &Second) {
  return First.Action == Second.Action && First.Counterpart &&
         First.Counterpart - First.Range.Begin ==
             Second.Counterpart - Second.Range.Begin &&
         First.BufferNumber == Second.BufferNumber && !First.IsRoundTrip;
}

static bool conflict(const AccessTy &First, const AccessTy &Second) {
  RangeTy Shared = First.Range & Second.Range;
  // Of a kernel, only what it changed was seen.
  for (const AccessTy *Access : {&First, &Second})
    if (Access->Action == ActionTy::Kernel && Access->Changes)
      Shared = Access->findChanged(Shared);
  return Shared && haveOpposedBytes(First, Second, Shared) &&
         !areSameCopy(First, Second);
}

/// A compiler may load neighbours together, and use only some of them.
static bool mayOnlyPassOver(const AccessTy &Download, const AccessTy &Load) {
  if (!Load.LaneSize)
    return false;
  if (!Download.Range.contains(Load.Range))
    return true;
  // What a kernel maps both ways and leaves as it was is fine to read.
  const bool MayKeepLanes =
      Download.IsRoundTrip || Download.Action == ActionTy::Kernel;
  for (uintptr_t Lane = Load.Range.Begin; MayKeepLanes && Lane < Load.Range.End;
       Lane += Load.LaneSize)
    if (!Download.findChanged(RangeTy::at(Lane, Load.LaneSize)))
      return true;
  return false;
}

/// Returns how a program with this conflict could be right, or null if it
/// cannot be.
static const char *findDoubt(const AccessTy &First, const AccessTy &Second) {
  if (Second.Action == ActionTy::HostCall && !Second.IsSeen)
    return "the call was offered these bytes, but may have used only others";
  if (!First.IsSeen || !Second.IsSeen)
    return "which bytes a kernel reads cannot be seen, so this is right if the "
           "two keep to different parts";
  if (mayOnlyPassOver(First, Second))
    return "the load also covers other bytes, so this is right if the program "
           "uses only those";
  if (First.IsPrivate)
    return "OpenMP has what is firstprivate copied when the task is made, but "
           "LLVM reads the original when the task runs";
  if (First.Task->IsInFinalTask)
    return "OpenMP has a final task's children run at once, but LLVM's runtime "
           "defers a nowait there too";
  // Kernels may use atomics, or keep to their own parts of one mapping.
  const bool MayCooperate =
      (First.Action == ActionTy::Kernel && Second.Action == ActionTy::Kernel) ||
      (First.IsRoundTrip && (Second.IsRoundTrip || Second.IsByCount));
  if (MayCooperate || First.mayBeAtomic() || First.Task->Stamp.isKnownToHost())
    return "this is right if they use atomics, keep to different parts, or are "
           "ordered by means that cannot be seen";
  return nullptr;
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
    Words.Second = formatv(
        "{0} of {1}", Second.Callee,
        describeSize(std::max<uint64_t>(Shared.size(), Second.WholeSize)));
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
      formatv(Second.IsEarlier ? "{0}, and was not complete when its {1} began"
                               : "{0} before its {1} was waited for",
              Deed, getNoun(First));
}

static std::string advise(const FindingRecordTy &Record, const AccessTy &First,
                          const AccessTy &Second, const std::string &Data) {
  const std::string One = Record.First.getLead().describe(),
                    Other = Record.Second.getLead().describe();
  if (Second.Action == ActionTy::HostReturn)
    return formatv("add a taskwait after {0}, before the function returns",
                   One);
  if (Second.IsEarlier)
    return formatv(
        "complete the call at {0} before {1}, or leave its bytes out "
        "there",
        Other, One);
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

static void describeRace(FindingTy &Finding, const AccessTy &First,
                         const AccessTy &Second, const std::string &Data,
                         const char *Doubt) {
  FindingRecordTy &Record = Finding.Record;
  if (!Second.IsEarlier)
    Finding.IsWaitedFor = [Stamp = First.Task->Stamp] {
      return Stamp.isOver();
    };
  Finding.Words.FirstLabel = First.Place.Site->IsCall ? "async call" : "nowait";
  Finding.Words.First = describeUse(First, Data);
  describeSecond(Finding.Words, First, Second, Data);
  if (Doubt)
    Finding.Words.Note = Doubt;
  Record.Advice = advise(Record, First, Second, Data);
  Record.Summary = formatv(
      "{0}race on {1} between {2} and {3}", Doubt ? "possible " : "", Data,
      Record.First.getLead().describe(), Record.Second.getLead().describe());
}

namespace {
class RaceDetectorTy final : public DetectorTy {
public:
  using DetectorTy::DetectorTy;

  /// A launch that is not sampled has a few bytes compared that it was seen to
  /// write, where that takes no call of the driver.
  void beforeKernel(KernelLaunchTy &Launch) override {
    for (ReachTy &Reached : Launch.Reach)
      if (Launch.IsSampled)
        Reached.Compared = Reached.Range;
      else if (Reached.KnownWrite && Reached.Buffer->IsOnHostDevice)
        Reached.Compared =
            Reached.Compared |
            (DeviceRangeTy::at(Reached.Range.Begin + *Reached.KnownWrite,
                               SnapshotTy::SmallSize) &
             Reached.Range);
  }

  VerdictTy accessed(const AccessTy &First, const AccessTy &Second) override {
    if (!conflict(First, Second))
      return VerdictTy::Harmless;
    const char *Doubt = findDoubt(First, Second);
    const NameTy *Variable = First.Variable ? First.Variable : Second.Variable;
    // A call of the API names no variable, but its buffer may have a name.
    const BufferRefTy &Buffer = Buffers.findWord(
        First.IsOnHost ? First.Counterpart : First.Range.Begin);
    if (!Variable && Buffer && (!First.IsOnHost || Buffer->Host & First.Range))
      Variable = Buffer->Variable;
    Findings.add({FindingKindTy::Race, First.Place, Second.Place, Variable,
                  !Doubt,
                  Buffer && !First.IsOnHost ? Buffer->Made.Site : nullptr},
                 [&] {
                   return [=](FindingTy &Finding) {
                     describeRace(Finding, First, Second, Finding.Data, Doubt);
                   };
                 },
                 {{First.Task->Id, Second.Task ? Second.Task->Id : 0},
                  First.Occurrence});
    return Doubt ? VerdictTy::Possible : VerdictTy::Certain;
  }
};
} // namespace

FORCE_SYNC_DETECTOR(Race)

} // namespace llvm::omp::target::force_sync
