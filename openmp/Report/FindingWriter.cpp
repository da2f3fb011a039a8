//===- FindingWriter.cpp --------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The text of a finding.
//
//===----------------------------------------------------------------------===//

#include "Report/FindingWriter.h"
#include "Report/ReportWriter.h"
#include "Support/Text.h"

namespace llvm::omp::target::force_sync {

static raw_ostream &writePlace(raw_ostream &OS, const FrameTy &Frame) {
  if (Frame.Line)
    return OS << Printable{Frame.File} << ':' << Frame.Line << ':'
              << Frame.Column << ':';
  return OS << "an unknown line:";
}

static void writeSide(raw_ostream &OS, StringRef Label, const SideTy &Side,
                      StringRef Detail) {
  constexpr size_t MaxCallers = 8, MaxFunctionSize = 100;
  if (Label.empty())
    return;
  const FrameTy &Lead = Side.getLead();
  writePlace(startRow(OS, Label), Lead);
  if (!Lead.Function.empty())
    OS << " in " << Printable{Lead.Function, MaxFunctionSize}
       << (Detail.empty() ? "" : ",");
  OS << (Detail.empty() ? "" : " ") << Detail << '\n';
  ArrayRef<FrameTy> Callers = Side.Stack;
  if (Side.Launch) {
    writePlace(startRow(OS, "") << "by way of ", Side)
        << " in " << Printable{Side.Function, MaxFunctionSize} << '\n';
    Callers = Callers
                  .drop_until([&](const FrameTy &Frame) {
                    return Frame.describe() == Lead.describe();
                  })
                  .drop_front();
  }
  for (const FrameTy &Caller : Callers.take_front(MaxCallers))
    writePlace(startRow(OS, "") << "called from ", Caller)
        << " in " << Printable{Caller.Function, MaxFunctionSize} << '\n';
}

std::string formatFinding(const FindingRecordTy &Record,
                          const FindingWordsTy &Words,
                          const ProcessTy &Process) {
  std::string Text;
  raw_string_ostream OS(Text);
  startMessage(OS) << (Record.IsCertain ? "" : "possibly, ") << Words.Headline;
  writeRank(OS, Process);
  OS << '\n';
  for (StatementTy Statement : Record.Statements) {
    // The kernel's own row has the rest of the callers.
    Statement.Stack.erase(find_if(Statement.Stack,
                                  [&](const FrameTy &Frame) {
                                    return Frame.describe() ==
                                           Record.First.describe();
                                  }),
                          Statement.Stack.end());
    writeSide(OS, Statement.IsWrite ? "written at" : "read at", Statement,
              Statement.By.empty() ? "" : "by " + Statement.By);
  }
  if (Record.Host)
    writeSide(OS, "the host", *Record.Host, Words.Host);
  writeSide(OS, Words.FirstLabel, Record.First, Words.First);
  writeSide(OS, Words.SecondLabel, Record.Second, Words.Second);
  if (Record.Wait)
    writePlace(startRow(OS, "waited at"), *Record.Wait)
        << " which comes too late\n";
  startRow(OS, "to fix it") << Record.Advice << '\n';
  if (!Words.Note.empty())
    startRow(OS, "note") << Words.Note << '\n';
  if (!Record.First.Line)
    startRow(OS, "note")
        << "compile with -g to get files, lines and variables\n";
  OS << "SUMMARY: force-sync: " << Record.Summary;
  if (Process.Rank)
    OS << ", rank " << *Process.Rank;
  OS << '\n';
  return Text;
}

} // namespace llvm::omp::target::force_sync
