//===- MirroredBuffer.cpp -------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Gets the bytes of both ends to the merge, and its results back.
//
//===----------------------------------------------------------------------===//

#include "Cure/MirroredBuffer.h"
#include "Host/OpenRanges.h"
#include "Support/Memory.h"

namespace llvm::omp::target::force_sync {

bool MirroredBufferTy::carry(const TrackedConstructTy *Construct,
                             MergeTy::RequestTy Request, RangeTy Part,
                             bool IsClosed, MergeTy::ResultTy &Result) {
  // What the host cannot use in place is looked at through a window.
  constexpr size_t WindowSize = 1 << 20, Margin = sizeof(void *);
  const bool IsInPlace =
      Buffer.IsOnHostDevice &&
      !(Construct && Construct->HasQueuedStep && !Construct->Copies.empty());
  const RangeTy Readable = IsClosed ? Host : Part;
  const size_t Room = std::min(Part.size(), WindowSize) + 2 * Margin;
  const std::unique_ptr<char[]> OfHost(IsClosed ? new char[Room] : nullptr),
      OfDevice(IsInPlace ? nullptr : new char[Room]);
  const bool IsAlone = Request.IsTargetOurs;
  auto ToOffsets = [&](RangeTy Range) {
    return RangeTy::at(Range.Begin - Host.Begin, Range.size());
  };

  for (uintptr_t At = Part.Begin; At < Part.End; At += WindowSize) {
    hits::noteProgress();
    const RangeTy Window = RangeTy::at(At, WindowSize) & Part,
                  Seen = RangeTy{Window.Begin - Margin, Window.End + Margin} &
                         Readable;
    const DeviceRangeTy OnDevice = Buffer.toDevice(Seen);
    char *HostBytes = IsClosed ? OfHost.get() : Seen.getPointer(),
         *DeviceBytes = IsInPlace
                            ? DeviceMemoryTy::findInPlace(Buffer, OnDevice)
                            : OfDevice.get();
    auto ReadHost = [&] { return !IsClosed || readClosed(Seen, HostBytes); };
    auto ReadDevice = [&] {
      return IsInPlace ||
             (Construct
                  ? Construct->readAsUploaded(Buffer, OnDevice, DeviceBytes)
                  : Tracker.Devices.read(Buffer, OnDevice, DeviceBytes));
    };
    if (!(Request.IsUpload ? ReadHost() : ReadDevice()))
      return false;
    if (!std::memcmp((Request.IsUpload ? HostBytes : DeviceBytes) +
                         (At - Seen.Begin),
                     getBaseOf(Window), Window.size()))
      continue;
    if (!(Request.IsUpload ? ReadDevice() : ReadHost()))
      return false;

    bool IsInUseByCall = false;
    if (IsAlone && !IsClosed && !Request.IsUpload)
      open_ranges::forEachOverlap(
          Window, [&](const OpenRangeTy &) { IsInUseByCall = true; });
    Request.IsTargetOurs =
        Request.IsUpload || IsClosed || (IsAlone && !IsInUseByCall);
    const RangeTy Earlier = std::exchange(Result.Carried, {});
    // Where pages may be closed, there are no other watches.
    if (MayClosePages)
      Merge->carry(Request, ToOffsets(Window), ToOffsets(Seen), HostBytes,
                   DeviceBytes, Result);
    else
      Tracker.Host.useUnseen(Seen, [&] {
        Merge->carry(Request, ToOffsets(Window), ToOffsets(Seen), HostBytes,
                     DeviceBytes, Result);
      });
    const RangeTy Carried =
        RangeTy::at(Host.Begin + Result.Carried.Begin, Result.Carried.size());
    Result.Carried = Result.Carried | Earlier;
    if (Carried && Request.IsUpload && !IsInPlace &&
        !Tracker.Devices.write(Buffer, Buffer.toDevice(Carried),
                               DeviceBytes + (Carried.Begin - Seen.Begin)))
      return false;
    if (Carried && !Request.IsUpload && IsClosed &&
        !writeClosed(Carried, HostBytes + (Carried.Begin - Seen.Begin)))
      return false;
  }
  return true;
}

void MirroredBufferTy::takeHostAsBase(RangeTy Part) {
  Tracker.Host.useUnseen(Part, [&] {
    std::memcpy(getBaseOf(Part), Part.getPointer(), Part.size());
  });
}

} // namespace llvm::omp::target::force_sync
