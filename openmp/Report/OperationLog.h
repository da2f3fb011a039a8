//===- OperationLog.h -------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Writes each operation to the log.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPORT_OPERATIONLOG_H
#define OMPSYNC_REPORT_OPERATIONLOG_H

#include "Core/ThreadTable.h"
#include "Formats/Log.h"

namespace llvm::omp::target::force_sync {

class OperationLogTy final : public ListenerTy {
public:
  OperationLogTy(LogWriterTy &Log, SiteTableTy &Sites)
      : Log(Log), Sites(Sites) {}

  void operationNumbered(const ThreadTy &Thread,
                         const OperationTy &Operation) override {
    auto GetText = [](const NameTy *Name) { return Name ? Name->Text : ""; };
    Log.write(StartRecordTy{
        Operation.Id, Thread.Id, Operation.Device, Operation.Peer,
        Operation.IsSelected, Operation.Size, getNames(Operation.Kind).InLog,
        GetText(Operation.Kernel), GetText(Operation.Variable),
        Sites.locate(*Operation.Site)});
  }

  void operationFinished(const OperationTy &Operation) override {
    Log.writeEnd(Operation.Id, getName(Operation.Status));
  }

private:
  LogWriterTy &Log;
  SiteTableTy &Sites;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_REPORT_OPERATIONLOG_H
