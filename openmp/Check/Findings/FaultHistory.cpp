//===- FaultHistory.cpp ---------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The rows that a check adds to the report of a fault.
//
//===----------------------------------------------------------------------===//

#include "Check/Findings/FaultHistory.h"

namespace llvm::omp::target::force_sync {

void FaultHistoryTy::noteArgument(const BufferTy &Buffer,
                                  const NameTy *Variable, bool IsUploading) {
  auto Add = [&](const char *Writer, SiteTy *Site) {
    add({Rows.empty() ? "last write" : "", {}, "", Variable, 0, Writer, Site});
  };
  if (IsUploading)
    Add(": by this construct's upload", nullptr);
  else if (Buffer.LastWrite.Site)
    Add(Buffer.LastWrite.Kernel ? ": by a kernel" : ": by a copy",
        Buffer.LastWrite.Site);
  else
    Add(": none that was seen since it was made", Buffer.Made.Site);
}

void FaultHistoryTy::noteAddress(const BufferTableTy &Buffers,
                                 DeviceAddressTy Address) {
  for (const auto &[Buffer, Place] : reverse(Buffers.getReleased()))
    if (Buffer->Range.contains(Address) && !Buffers.find(Address))
      return add({"address",
                  {},
                  "inside ",
                  Buffer->Variable,
                  0,
                  ", which was released",
                  Place.Site});
  // Near means past the guard zones, and within as much again or a few pages.
  auto IsNear = [](const BufferTy &Buffer, uint64_t Distance) {
    return Distance <= Buffer.Padding.Back +
                           std::max<uint64_t>(Buffer.Range.size(), 256 << 10);
  };
  const auto [Next, Last] = Buffers.findNeighbours(Address);
  const bool IsPast = Last && Address >= Last->Range.End &&
                      IsNear(*Last, Address - Last->Range.End);
  if (!IsPast && !(Next && IsNear(*Next, Next->Range.Begin - Address)))
    return;
  const BufferTy &Buffer = IsPast ? *Last : *Next;
  add({"address",
       IsPast ? Address - Buffer.Range.End : Buffer.Range.Begin - Address,
       IsPast ? " past the end of " : " before the start of ", Buffer.Variable,
       Buffer.Range.size(), ", which was made", Buffer.Made.Site});
}

void FaultHistoryTy::noteMapping(const BufferTableTy &Buffers, RangeTy Host,
                                 int64_t Type) {
  bool IsPresent = false;
  Buffers.forEachMirrorOf(Host, [&](const BufferTy &Older) {
    IsPresent = true;
    if (!Older.Host.contains(Host))
      add({"overlaps",
           {},
           "",
           Older.Variable,
           Older.Host.size(),
           ", which was mapped",
           Older.Made.Site});
  });
  if (IsPresent || !(Type & MapListTy::Present))
    return;
  for (const auto &[Buffer, Place] : reverse(Buffers.getReleased()))
    if (Buffer->Host & Host)
      return add(
          {"absent", {}, "", Buffer->Variable, 0, " was unmapped", Place.Site});
}

void FaultHistoryTy::write(ReportWriterTy &Writer, raw_ostream &OS) const {
  for (const RowTy &Row : Rows) {
    startRow(OS, Row.Label) << (*Row.Opening ? "is " : "");
    if (Row.Distance)
      OS << ByteCount{*Row.Distance};
    OS << Row.Opening
       << Printable{Row.Variable ? Row.Variable->Text : "data with no name"};
    if (Row.Size)
      OS << " (" << ByteCount{Row.Size} << ')';
    Writer.writeSite(OS << Row.Closing, Row.Site);
    OS << '\n';
  }
}

} // namespace llvm::omp::target::force_sync
