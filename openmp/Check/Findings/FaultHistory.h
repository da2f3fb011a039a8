//===- FaultHistory.h -------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The rows that a check adds to the report of a fault. They are written in a
// signal handler, so nothing here allocates.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_FINDINGS_FAULTHISTORY_H
#define OMPSYNC_CHECK_FINDINGS_FAULTHISTORY_H

#include "Buffers/BufferTable.h"
#include "Report/ReportWriter.h"

namespace llvm::omp::target::force_sync {

/// This is a copy of what the table knows, so that the rows can be written
/// without its lock.
class FaultHistoryTy {
public:
  /// Notes who last wrote an argument of the kernel that failed.
  void noteArgument(const BufferTy &Buffer, const NameTy *Variable,
                    bool IsUploading);
  /// Notes the buffer that the address of the fault is near, or was inside.
  void noteAddress(const BufferTableTy &Buffers, DeviceAddressTy Address);
  /// Notes why a map clause of \p Type may have failed for \p Host.
  void noteMapping(const BufferTableTy &Buffers, RangeTy Host, int64_t Type);

  void write(ReportWriterTy &Writer, raw_ostream &OS) const;

private:
  /// A row reads: label, opening, variable, size, closing, site.
  struct RowTy {
    const char *Label;
    std::optional<uint64_t> Distance;
    const char *Opening;
    const NameTy *Variable;
    uint64_t Size;
    const char *Closing;
    SiteTy *Site;
  };

  void add(const RowTy &Row) {
    if (Rows.size() < Rows.capacity())
      Rows.push_back(Row);
  }

  SmallVector<RowTy, 2 * ThreadTy::MaxArguments> Rows;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_FINDINGS_FAULTHISTORY_H
