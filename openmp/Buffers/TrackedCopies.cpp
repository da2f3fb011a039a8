//===- TrackedCopies.cpp --------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Follows the copies of a construct, and the pointers that they put into
// buffers.
//
//===----------------------------------------------------------------------===//

#include "Buffers/TrackedConstruct.h"
#include "Support/Memory.h"

namespace llvm::omp::target::force_sync {

/// Devices that cannot reach each other copy by way of the runtime's buffer.
void TrackedConstructTy::joinHalvesOfPeerCopy(CopyTy &Copy) {
  if (Copy.Kind != CopyTy::Upload || !isCall() || Copies.empty() ||
      Copies.back().Stage != CopyTy::Begun || !Copies.back().isDownload() ||
      !(Copies.back().Host == Copy.Host))
    return;
  Copy.Kind = CopyTy::BetweenDevices;
  Copy.From = Copies.back().From;
  Copy.Host = {};
  Copy.Variable = nullptr;
  abandonCopy();
}

void TrackedConstructTy::countWrite(CopyTy &Copy, ArrayRef<char> Bytes,
                                    uintptr_t HostPointer) {
  BufferTy &Target = *Copy.Target;
  const RangeTy Offsets = Target.toOffsets(Copy.To);
  Target.beginWrite();
  Target.LastWriters.set(Offsets, Copy.isWithinMapping() ? WriterTy::Both
                                                         : WriterTy::Device);
  // The start of a struct in its buffer is not known while that is being made,
  // so there an upload is told by where it comes from.
  Copy.IsAttachment =
      !isCall() && Target.Host && Copy.Host && !(Copy.Host & Target.Host);

  Target.Pointers.erase(Target.Pointers.lower_bound(Offsets.Begin),
                        Target.Pointers.lower_bound(Offsets.End));
  Tracker.Buffers.notePointers(Target, Offsets.Begin, Bytes);
  if (!Copy.IsAttachment || Bytes.size() < sizeof(uintptr_t))
    return;
  // A pointer that is attached to a section may lead to a place before it.
  uintptr_t Word;
  std::memcpy(&Word, Bytes.data(), sizeof(Word));
  DeviceAddressTy Pointer(Word);
  const BufferRefTy Next = Tracker.Buffers.findNeighbours(Pointer).first;
  if (const BufferTy *Section =
          Tracker.Buffers.findAttached(HostPointer, Pointer))
    Pointer = Section->Range.Begin;
  else if (!Tracker.Buffers.find(Pointer) && Next &&
           Next->Range.Begin - Pointer <= Next->Range.size())
    Pointer = Next->Range.Begin;
  Target.Pointers[Offsets.Begin] = Pointer;
}

void TrackedConstructTy::beginCopy(const OperationEventTy &Step) {
  const OperationTy &Operation = Step.Operation;
  CopyTy New;
  New.Kind = Operation.Kind == OperationKindTy::CopyFromDevice
                 ? CopyTy::Download
             : Operation.Kind == OperationKindTy::CopyToDevice
                 ? CopyTy::Upload
                 : CopyTy::BetweenDevices;
  if (New.Kind == CopyTy::Upload)
    New.Host = RangeTy::of(Step.From, Operation.Size);
  else
    New.From = DeviceRangeTy::of(Step.From, Operation.Size);
  if (New.isDownload())
    New.Host = RangeTy::of(Step.To, Operation.Size);
  else
    New.To = DeviceRangeTy::of(Step.To, Operation.Size);
  New.Place = Place;
  New.Variable = Operation.Variable;
  New.Index = Copies.size();
  joinHalvesOfPeerCopy(New);
  CopyTy &Copy = Copies.emplace_back(std::move(New));
  {
    const GuardTy Guard(ModelLock);
    Copy.Source = Tracker.Buffers.find(Copy.From.Begin);
    Copy.Target = Tracker.Buffers.find(Copy.To.Begin);
  }
  tell(&ConstructListenerTy::copyStarting, Copy);

  // A small upload may hold pointers that lead a kernel on to other buffers.
  char Room[limits::PointerSearchBytes];
  const bool HasBytes =
      Copy.Kind == CopyTy::Upload && Copy.Host.size() >= sizeof(void *) &&
      Copy.Host.size() <= sizeof(Room) && readSafely(Copy.Host, Room);
  const ArrayRef Bytes(Room, HasBytes ? Copy.Host.size() : 0);
  uintptr_t HostPointer = 0;
  if (HasBytes && !isCall() && Copy.Target && Copy.Target->Host &&
      !Copy.isWithinMapping())
    readSafely(Copy.Target->toHost(Copy.To.Begin), HostPointer);
  const GuardTy Guard(ModelLock);
  tell(&ConstructListenerTy::copyPlanned, Copy, Bytes);
  if (Copy.Target)
    countWrite(Copy, Bytes, HostPointer);
  else
    Copy.BytesForGlobal.assign(Bytes.begin(), Bytes.end());
}

void TrackedConstructTy::abandonCopy() {
  CopyTy &Copy = Copies.back();
  Copy.Stage = CopyTy::Abandoned;
  const GuardTy Guard(ModelLock);
  if (Copy.Target)
    Copy.Target->endWrite();
}

void TrackedConstructTy::endCopies(bool Downloads) {
  for (CopyTy &Copy : drop_begin(Copies, FirstOpenCopy)) {
    if (Copy.Stage != CopyTy::Begun || Copy.isDownload() != Downloads)
      continue;
    Copy.Stage = CopyTy::Ended;
    tell(&ConstructListenerTy::copyEnded, Copy);
    const GuardTy Guard(ModelLock);
    if (Copy.Target) {
      Copy.Target->endWrite();
      Copy.Target->LastWrite = {Copy.Place.Site, Copy.Place.Stack};
    }
    if (BufferTy *Buffer = Copy.getBuffer(); Buffer && Buffer->Host & Copy.Host)
      Buffer->LastCopy = Copy.Place;
    if (Downloads && Copy.isWithinMapping())
      Copy.Source->LastWriters.set(Copy.Source->toOffsets(Copy.From),
                                   WriterTy::Both);
  }
}

bool TrackedConstructTy::readAsUploaded(const BufferTy &Buffer,
                                        DeviceRangeTy Range, char *To) const {
  if (!HasQueuedStep || Copies.empty())
    return Tracker.Devices.read(Buffer, Range, To);
  auto Queued = make_filter_range(
      drop_begin(Copies, FirstOpenCopy), [&](const CopyTy &Copy) {
        return Copy.Kind == CopyTy::Upload && Copy.Stage == CopyTy::Begun &&
               Copy.To & Range;
      });
  const bool IsCovered = any_of(
      Queued, [&](const CopyTy &Copy) { return Copy.To.contains(Range); });
  if (!IsCovered && !Tracker.Devices.read(Buffer, Range, To))
    return false;
  return all_of(Queued, [&](const CopyTy &Copy) {
    const DeviceRangeTy Part = Copy.To & Range;
    return readSafely(
        RangeTy::at(Copy.Host.Begin + (Part.Begin - Copy.To.Begin),
                    Part.size()),
        To + (Part.Begin - Range.Begin));
  });
}

} // namespace llvm::omp::target::force_sync
