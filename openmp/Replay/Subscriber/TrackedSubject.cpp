//===- TrackedSubject.cpp -------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Tells a replay what the tracker knows of a launch.
//
//===----------------------------------------------------------------------===//

#include "Replay/Subscriber/TrackedSubject.h"
#include "Buffers/Drivers.h"
#include "Buffers/Patterns.h"
#include "Replay/Verdicts/Spelling.h"
#include "Support/Files.h"
#include "Support/Memory.h"
#include "Support/StaticVariables.h"

#include "llvm/Support/Path.h"

namespace llvm::omp::target::force_sync::replay {

namespace {
/// ModelLock guards this state of a buffer.
struct BlameTy {
  /// A kernel has been named for writing it, and the device's copy is not to
  /// blame.
  bool IsHostEndWritten = false;
  /// The host has written what is unwritten here, and a finding has said so.
  std::atomic<bool> LacksUpload{false};
};
} // namespace

const NameTy *TrackedSubjectTy::getVariable(size_t Index) const {
  if (Tracked[Index].Variable)
    return Tracked[Index].Variable;

  return findArgument(getBuffer(Index).Host.Begin);
}

void TrackedSubjectTy::noteWriteToHost(uintptr_t Address) const {
  Construct.Tracker.Buffers.forEachMirrorOf(
      RangeTy::at(Address, 1),
      [](BufferTy &Buffer) { Buffer.get<BlameTy>().IsHostEndWritten = true; });
}

TrackedSubjectTy::TrackedSubjectTy(TrackedConstructTy &Construct)
    : Construct(Construct) {
  const TrackerTy::RequestedTy &Request = TrackerTy::getRequest();
  ReturnAddress = Request.ReturnAddress;
  Fallback = findFallback(ReturnAddress);
  FallbackEnds = Fallback.Ends;
  IsMixedWithLaterCode = Fallback.LaterCode == EffectTy::Any;
  TripCount = Request.Arguments->TripCount;
  NumTeams = std::max(Request.NumTeams, 0);
  NumThreads = std::max(Request.NumThreads, 0);
  IsUnified = Construct.Tracker.IsUnified;
  {
    const GuardTy Guard(ModelLock);
    addBuffers();
  }
  addArguments();
  const GuardTy Guard(SystemLock);
  for (auto [Data, Own] : zip(Buffers, Tracked))
    if (Data.IsReached)
      Own.Lost = std::exchange(Own.Buffer->get<LostResultsTy>(), {});
}

void TrackedSubjectTy::addBuffers() {
  const LaunchTy &Launch = Construct.Launch;
  DenseMap<const BufferTy *, const ReachedTy *> Reach;
  for (const ReachedTy &Reached : Launch.Reach)
    Reach[Reached.Buffer] = &Reached;
  Construct.Tracker.Buffers.forEach([&](const BufferRefTy &Buffer) {
    if (Buffer->Device != Launch.Device)
      return;
    const ReachedTy *Reached = Reach.lookup(Buffer.get());
    DataTy &Data = Buffers.emplace_back();
    Data.Device = Buffer->Range.flatten();
    Data.Host = Buffer->IsUnmapped && !Reached ? RangeTy() : Buffer->Host;
    Data.IsReached = Reached;
    Data.IsOwn = Construct.hasMade(*Buffer);
    // The runtime's copy of what is firstprivate is no result.
    Data.IsPrivate = Data.IsOwn && !Buffer->Host;
    Data.FrontGuard = Buffer->Padding.Front;
    Data.BackGuard = Buffer->Padding.Back;
    if (Buffer->IsMarked && !Buffer->IsCarried &&
        !Buffer->get<BlameTy>().LacksUpload)
      Data.UnwrittenWord = makePattern(MarkKindTy::Unwritten, Buffer->Mark);
    TrackedTy &Own = Tracked.emplace_back();
    Own.Buffer = Buffer;
    Own.Variable =
        Reached && Reached->Variable ? Reached->Variable : Buffer->Variable;
    Data.IsSection = Own.Variable && Own.Variable->Text.ends_with("]");
    if (Reached ? Reached->WriteNumber != 0 : !Buffer->NumWriters)
      Own.NumWrites = Buffer->NumWrites;
    Own.MayBeStale =
        Data.Host && !Data.IsOwn && !Buffer->get<BlameTy>().IsHostEndWritten;
  });
}

bool TrackedSubjectTy::isHostPointer(uintptr_t Word) {
  return PlausibleAddresses.contains(Word) &&
         none_of(Buffers,
                 [&](const DataTy &Data) {
                   return RangeTy{Data.Device.Begin - Data.FrontGuard,
                                  Data.Device.End + Data.BackGuard + 1}
                       .contains(Word);
                 }) &&
         isOfHostAlone(Word);
}

bool TrackedSubjectTy::isAssociated(uintptr_t Address) {
  if (IsUnified || any_of(Buffers, [&](const DataTy &Data) {
        return Data.Host.Begin <= Address && Address <= Data.Host.End;
      }))
    return false;
  return static_cast<bool>(
      Construct.Tracker.Devices.findMapped(Address, Construct.Launch.Device));
}

void TrackedSubjectTy::addUnmapped(uintptr_t Pointer) {
  constexpr uintptr_t Least = 4, OnHeap = 1024, Most = 256 << 10;
  const RangeTy Page = RangeTy::at(Pointer & -getpagesize(), getpagesize());
  const auto [Low, High] = getStackBounds();
  const bool IsOnStack =
      RangeTy{Low, High}.contains(Pointer) ||
      (Construct.Stack && Construct.Stack->ThreadStack.contains(Pointer));
  const CodeAddressTy Static =
      Construct.Tracker.Sites.findCode(RangeTy::at(Pointer, 0).getPointer());
  if (!IsOnStack && Static.Module.empty())
    return UnmappedPointers.push_back(RangeTy::at(Pointer, OnHeap) & Page);
  // Further on there are variables that the CPU version may well use.
  const RangeTy Variable = IsOnStack ? RangeTy() : findVariableAt(Static);
  HasPointerOfUnknownReach |= !Variable;
  UnmappedPointers.push_back(
      Variable
          ? RangeTy::at(Pointer, std::min(Most, Variable.End - Static.Offset))
          : RangeTy::at(Pointer, Least) & Page);
}

void TrackedSubjectTy::addArguments() {
  const MapListTy &Maps = Construct.Event.Maps;
  std::vector<RangeTy> Known;
  for (size_t I = 0; I < Maps.Count; ++I) {

    const int64_t Type = Maps.Types[I];
    const RangeTy Item = RangeTy::of(Maps.Pointers[I], Maps.Sizes[I]);
    if (Type & MapListTy::Attach)
      continue;
    if (Type & MapListTy::Private) {
      Firstprivates.push_back(Item);
    } else if (!(Type & MapListTy::Literal) || MapListTy::isCapture(Type)) {
      Known.push_back(RangeTy::at(Item.Begin, 1));
      Translated.push_back(Item.Begin);
      HasAssociatedData |= isAssociated(Item.Begin);
    } else if (isHostPointer(Item.Begin)) {
      addUnmapped(Item.Begin);
    } else {
      continue;
    }
    Arguments.emplace_back(Item | RangeTy::at(Item.Begin, 1),
                           Construct.getVariable(static_cast<int>(I)));
  }
  for (const auto &[Pointer, _] : Construct.Launch.UnmappedPointers)
    addUnmapped(Pointer);
  const RangeTy Stack =
      Construct.Stack ? Construct.Stack->ThreadStack : RangeTy();
  const auto [Low, High] = getStackBounds();
  for (auto [Data, Own] : zip(Buffers, Tracked)) {
    Data.IsOnStack = Stack.contains(Data.Host.Begin) ||
                     RangeTy{Low, High}.contains(Data.Host.Begin) ||
                     Own.Buffer->Owner.ThreadStack.contains(Data.Host.Begin);
    // A pointer may also lead to a section that starts further on, or to the
    // end of one.
    Data.IsKnownByHostAddress = Data.Host && Data.IsReached &&
                                (any_of(Known,
                                        [&, &Data = Data](RangeTy Start) {
                                          return Data.Host.contains(Start);
                                        }) ||
                                 !Own.Buffer->Owner.hasReturned());
  }
}

bool TrackedSubjectTy::readDevice(size_t Index, RangeTy Range, char *To) {
  BufferTy &Buffer = *Tracked[Index].Buffer;
  if (const BufferPinTy Pin(Buffer); Pin)
    return HasEnded
               ? Construct.Tracker.Devices.read(Buffer, onDevice(Range), To)
               : Construct.readAsUploaded(Buffer, onDevice(Range), To);
  // Another thread has released a neighbour of what the kernel uses.
  std::memset(To, 0, Range.size());
  return !HasEnded;
}

bool TrackedSubjectTy::hasOtherWriter(size_t Index) {
  const GuardTy Guard(ModelLock);
  // Another's write of what the kernel reads changes its results too.
  return Tracked[Index].NumWrites != Tracked[Index].Buffer->NumWrites ||
         any_of(Construct.Launch.Reach, [](const ReachedTy &Reached) {
           return Reached.WriteNumber != Reached.Buffer->NumWrites;
         });
}

void TrackedSubjectTy::addNewerHostBytes(size_t Index, RangeTy Range,
                                         char *Bytes) {
  TrackedTy &Own = Tracked[Index];
  const BufferTy &Buffer = *Own.Buffer;
  const RangeTy Host = Buffer.toHost(onDevice(Range));
  if (!Own.MayBeStale && !Own.Lost.Host)
    return;
  const std::vector<char> OfDevice(Bytes, Bytes + Range.size());
  if (const RangeTy Part = Own.Lost.Host & Host)
    std::copy_n(&Own.Lost.Bytes[Part.Begin - Own.Lost.Host.Begin], Part.size(),
                Bytes + (Part.Begin - Host.Begin));
  if (const GuardTy Guard(SystemLock); Own.MayBeStale)
    Buffer.get<HostBytesTy>().putChangesOver(Host, Bytes);
  // An upload would leave the pointers that the runtime has attached.
  const RangeTy Offsets = Buffer.toOffsets(onDevice(Range));
  const GuardTy Guard(ModelLock);
  for (const auto &[Offset, _] :
       make_range(Buffer.Pointers.lower_bound(Offsets.Begin),
                  Buffer.Pointers.lower_bound(Offsets.End)))
    std::memcpy(Bytes + (Offset - Offsets.Begin),
                &OfDevice[Offset - Offsets.Begin],
                std::min(sizeof(void *), Offsets.End - Offset));
}

void TrackedSubjectTy::noteWritten(size_t Index, RangeTy Range,
                                   function_ref<bool(uintptr_t)> IsWritten) {
  if (!Tracked[Index].MayBeStale)
    return;
  const BufferTy &Buffer = *Tracked[Index].Buffer;
  const RangeTy Host = Buffer.toHost(onDevice(Range));
  const GuardTy Guard(SystemLock);
  Buffer.get<HostBytesTy>().dropChanges(
      Host, [&](uintptr_t Address) { return IsWritten(Address - Host.Begin); });
}

void TrackedSubjectTy::noteReplayed() const {
  const GuardTy Guard(SystemLock);
  for (const auto [Data, Own] : zip(Buffers, Tracked))
    if (Data.IsReached && Own.MayBeStale)
      Own.Buffer->get<HostBytesTy>().IsReplayed = true;
}

CallStackTy *TrackedSubjectTy::takeWriter(size_t Index, int64_t Offset) {
  const BufferTy &Buffer = getBuffer(Index);
  const GuardTy Guard(SystemLock);
  HostBytesTy &Bytes = Buffer.get<HostBytesTy>();
  CallStackTy *Writer = Bytes.findWriter(
      Offset < 0 ? Bytes.findChanges().First : Buffer.Host.Begin + Offset);
  Bytes.doubtChanges();
  Buffer.get<BlameTy>().LacksUpload = true;
  return Writer;
}

bool TrackedSubjectTy::hasComeFromHost(size_t Index, uintptr_t Address,
                                       uint64_t Word) {
  const BufferTy &Buffer = *Tracked[Index].Buffer;
  uint64_t OnHost = 0;
  if (Buffer.Host)
    return readSafely(Buffer.toHost(DeviceAddressTy(Address)), OnHost) &&
           OnHost == Word;
  const GuardTy Guard(ModelLock);
  return !Buffer.LastWrite.Kernel;
}

bool TrackedSubjectTy::isOfHostAlone(uintptr_t Address) {
  return isOfHost(Address) &&
         drivers::classify(Address) == drivers::MemoryKindTy::Ordinary;
}

/// Returns whether the debug information has the file of this code, and no
/// line.
static bool lacksLine(SiteTableTy &Sites, const void *Code) {
  std::optional<bool> Lacks;
  Sites.symbolize(Sites.findCode(Code), [&](const LocationTy &Frame) {
    Lacks = Lacks.value_or(!Frame.Line && !Frame.File.empty());
  });
  return Lacks == true;
}

CallStackTy &getStack(TrackerTy &Tracker, const AccessTy &Access) {
  SmallVector<const void *> Frames(
      ArrayRef(Access.Stack).take_while([](const void *Frame) {
        return Frame;
      }));
  // An optimizer gives no line to a store that it has moved, but the code that
  // computes the value comes just before.
  constexpr unsigned Stride = 2, Reach = 48;
  for (unsigned Distance = 0;
       Access.IsWrite && !Frames.empty() && Distance < Reach &&
       lacksLine(Tracker.Sites, Frames[0]);
       Distance += Stride)
    Frames[0] = static_cast<const char *>(Frames[0]) - Stride;
  return Tracker.Stacks.intern(Frames);
}

static bool isFortran(const FrameTy &Frame) {
  return sys::path::extension(Frame.File).starts_with_insensitive(".f");
}

SpellingTy TrackedSubjectTy::findSpelling(const AccessTy &Store) {
  const auto [Known, IsNew] =
      Spellings.try_emplace(Store.Stack[0], SpellingTy::Unknown);
  if (!IsNew)
    return Known->second;
  TrackerTy &Tracker = Construct.Tracker;
  // An atomic store is never moved.
  if (lacksLine(Tracker.Sites, Store.Stack[0]))
    return Known->second = SpellingTy::Plain;
  const std::vector<FrameTy> &Frames =
      Tracker.Stacks.resolve(getStack(Tracker, Store));
  if (Frames.empty() || !Frames.front().Line)
    return Known->second;
  const FrameTy &Frame = Frames.front();
  return Known->second =
             replay::findSpelling(readFile(Frame.File)->getBuffer(), Frame.Line,
                                  Frame.Column, isFortran(Frame));
}

FrameTy TrackedSubjectTy::locateKernel() const {
  // The debug information has the whole path, which a directive may lack.
  TrackerTy &Tracker = Construct.Tracker;
  FrameTy Kernel = FrameTy::from(Tracker.Sites.locate(*Construct.Place.Site));
  if (Construct.Place.Stack)
    for (const FrameTy &Frame :
         ArrayRef(Tracker.Stacks.resolve(*Construct.Place.Stack)).take_front())
      if (StringRef(Frame.File).ends_with(sys::path::filename(Kernel.File)))
        Kernel.File = Frame.File;
  return Kernel;
}

FrameTy TrackedSubjectTy::locate(const AccessTy &Access) const {
  CallStackTableTy &Stacks = Construct.Tracker.Stacks;
  const std::vector<FrameTy> &Frames =
      Stacks.resolve(Stacks.intern(Access.Stack[0]));
  return Frames.empty() ? FrameTy() : Frames.front();
}

bool TrackedSubjectTy::asksWhereItRuns() {
  const FrameTy Kernel = locateKernel();
  return asksForDevice(readFile(Kernel.File)->getBuffer(), Kernel.Line);
}

bool TrackedSubjectTy::isSpelledAs(const AccessTy &Access, size_t Buffer,
                                   std::optional<size_t> Other) {
  auto GetName = [&](size_t Index) {
    const GuardTy Guard(ModelLock);
    const NameTy *Name = getVariable(Index);
    return Name ? getLastName(Name->Text) : "";
  };
  // The rows of a table all have one name.
  const std::string Name = GetName(Buffer);
  if (Name.empty() || (Other && GetName(*Other) == Name))
    return false;
  const FrameTy Kernel = locateKernel(), Statement = locate(Access);
  return sys::path::filename(Statement.File) ==
             sys::path::filename(Kernel.File) &&
         isSubscriptOf(Name, readFile(Statement.File)->getBuffer(), Kernel.Line,
                       Statement.Line, Statement.Column, isFortran(Statement));
}

bool TrackedSubjectTy::isOneVariable(RangeTy Range) {
  const CodeAddressTy Start =
      Construct.Tracker.Sites.findCode(Range.getPointer());
  return !Start.Module.empty() && findVariableAt(Start).contains(
                                      RangeTy::at(Start.Offset, Range.size()));
}

bool TrackedSubjectTy::isOneExpression(const AccessTy &A, const AccessTy &B) {
  const FrameTy One = locate(A), Other = locate(B);
  // flang gives all of a statement one column, and a helper may serve any data.
  return One.Line && A.Stack[1] == B.Stack[1] && A.IsWrite == B.IsWrite &&
         !isFortran(One) &&
         std::tie(One.File, One.Line, One.Column) ==
             std::tie(Other.File, Other.Line, Other.Column);
}

void TrackedSubjectTy::prepareChild() { abandonWatches(); }

const NameTy *TrackedSubjectTy::findArgument(uintptr_t Address) const {
  const NameTy *Nearest = nullptr;
  uintptr_t Start = 0;
  for (const auto &[Range, Name] : Arguments)
    // In unified memory, a pointer with no size may lead anywhere further on.
    if (Range.Begin >= Start &&
        (Range.contains(Address) ||
         (IsUnified && Range.size() == 1 && Range.Begin <= Address &&
          Address - Range.Begin < limits::ReplayBytes)))
      Nearest = Name, Start = Range.Begin;
  return Nearest;
}

} // namespace llvm::omp::target::force_sync::replay
