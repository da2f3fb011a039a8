//===- History.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What a check adds to the report of a fault: where the memory came from. It
// runs in a signal handler.
//
//===----------------------------------------------------------------------===//

#include "Check/Checker.h"
#include "Check/Footprint.h"

namespace llvm::omp::target::force_sync {

static raw_ostream &writeName(raw_ostream &OS, const NameTy *Variable) {
  return OS << Printable{Variable ? Variable->Text : "a buffer"};
}

static void explainArguments(const FootprintTy &Footprint,
                             ReportWriterTy &Writer, raw_ostream &OS) {
  StringRef Label = "last write";
  for (const FootprintTy::ReachTy &Reached :
       Footprint.getReach().take_front(ThreadTy::MaxArguments)) {
    const BufferTy &Buffer = *Reached.Buffer;
    if (!Reached.IsArgument)
      continue;
    writeName(startRow(OS, std::exchange(Label, "")), Reached.Variable);
    if (Footprint.isUploading(Buffer))
      OS << ": by this construct's upload";
    else if (Buffer.LastWrite.Site)
      Writer.writeSite(
          OS << (Buffer.LastWrite.Kernel ? ": by a kernel" : ": by a copy"),
          Buffer.LastWrite.Site);
    else
      Writer.writeSite(OS << ": none that was seen since it was made",
                       Buffer.Made.Site);
    OS << '\n';
  }
}

static void explainAddress(const DeviceMemoryTy &Memory, uintptr_t Address,
                           ReportWriterTy &Writer, raw_ostream &OS) {
  for (const DeviceMemoryTy::ReleasedTy &Released :
       reverse(Memory.getReleased()))
    if (Released.Buffer->Range.contains(Address) && !Memory.find(Address)) {
      Writer.writeSite(writeName(startRow(OS, "address") << "is inside ",
                                 Released.Buffer->Variable)
                           << ", which was released",
                       Released.Place.Site);
      OS << '\n';
      return;
    }
  // Past the guard zones, and within as much again or a few pages.
  const auto [Next, Last] = Memory.findNeighbours(Address);
  auto IsNear = [](const BufferTy &Buffer, uint64_t Distance) {
    return Distance <= Buffer.Padding.Back +
                           std::max<uint64_t>(Buffer.Range.size(), 256 << 10);
  };
  const bool IsPast = Last && Address >= Last->Range.End &&
                      IsNear(*Last, Address - Last->Range.End);
  if (!IsPast && !(Next && IsNear(*Next, Next->Range.Begin - Address)))
    return;
  const BufferTy &Buffer = IsPast ? *Last : *Next;
  startRow(OS, "address") << "is "
                          << ByteCount{IsPast ? Address - Buffer.Range.End
                                              : Buffer.Range.Begin - Address}
                          << (IsPast ? " past the end of "
                                     : " before the start of ");
  Writer.writeSite(writeName(OS, Buffer.Variable)
                       << " (" << ByteCount{Buffer.Range.size()}
                       << "), which was made",
                   Buffer.Made.Site);
  OS << '\n';
}

static void explainMapping(const DeviceMemoryTy &Memory, RangeTy Host,
                           int64_t Type, ReportWriterTy &Writer,
                           raw_ostream &OS) {
  bool IsPresent = false;
  Memory.forEachMirrorOf(Host, [&](const BufferTy &Older) {
    IsPresent = true;
    if (Older.Host.contains(Host))
      return;
    writeName(startRow(OS, "overlaps"), Older.Variable)
        << " (" << ByteCount{Older.Host.size()} << "), which was mapped";
    Writer.writeSite(OS, Older.Made.Site);
    OS << '\n';
  });
  if (IsPresent || !(Type & MapListTy::Present))
    return;
  for (const DeviceMemoryTy::ReleasedTy &Released :
       reverse(Memory.getReleased()))
    if (Released.Buffer->Host & Host) {
      Writer.writeSite(
          writeName(startRow(OS, "absent"), Released.Buffer->Variable)
              << " was unmapped",
          Released.Place.Site);
      OS << '\n';
      return;
    }
}

void CheckerTy::explain(const IncidentTy &Incident, ReportWriterTy &Writer,
                        raw_ostream &OS) {
  // A thread that has timed out may yet go on, and take its construct with it.
  const ConstructEventTy *Construct =
      Incident.Thread && Incident.Cause != IncidentTy::Timeout &&
              !Incident.IsOnOtherThread
          ? Incident.Thread->Construct
          : nullptr;
  const std::unique_lock Lock(State.Mutex, std::try_to_lock);
  if (!Lock || !Construct || !Construct->Inspection)
    return;
  explainArguments(*static_cast<const FootprintTy *>(Construct->Inspection),
                   Writer, OS);
  if (Incident.Address)
    explainAddress(State.Memory, Incident.Address, Writer, OS);
  const MapListTy &Maps = Construct->Maps;
  for (size_t I = 0; Incident.Operation.isConstruct() && I < Maps.Count; ++I)
    if (!(Maps.Types[I] & (MapListTy::Literal | MapListTy::Private)))
      explainMapping(
          State.Memory,
          RangeTy::of(Maps.Pointers[I], std::max<int64_t>(Maps.Sizes[I], 1)),
          Maps.Types[I], Writer, OS);
}

} // namespace llvm::omp::target::force_sync
