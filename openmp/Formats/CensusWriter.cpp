//===- CensusWriter.cpp ---------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Writes one process's part of the census.
//
//===----------------------------------------------------------------------===//

#include "Formats/Census.h"
#include "Formats/SiteList.h"

#include "llvm/Support/FileSystem.h"

namespace llvm::omp::target::force_sync {

CensusWriterTy::CensusWriterTy(const ProcessTy &Process, StringRef Folder) {
  if (Folder.empty())
    return;
  File.renameOnFailure(CensusFailureSuffix);
  // On a node that does not share the folder this fails, and omp-sync says what
  // its silence may mean.
  (void)File.open(
      (Twine(Folder) + "/" + Process.Host + "." + Twine(Process.Pid) + ".jsonl")
          .str());
  WantsLines = sys::fs::exists(Twine(Folder) + "/" + CensusLinesRequest);
  WantsControl = sys::fs::exists(Twine(Folder) + "/" + CensusControlRequest);
}

void CensusWriterTy::noteStart(bool CanForceNowait, bool IsOwn) {
  IsOwnRuntime = IsOwn;
  File.append("start", [&](json::OStream &JSON) {
    JSON.attribute("nowait", CanForceNowait);
  });
}

void CensusWriterTy::noteObstacle(StringRef Reason) {
  File.append("obstacle", [&](json::OStream &JSON) {
    JSON.attribute("reason", toJSONText(Reason));
  });
}

void CensusWriterTy::noteLibompCrash() {
  if (IsOwnRuntime)
    File.append("libomp-crash", [](json::OStream &) {});
}

void CensusWriterTy::noteDevices(int Count) {
  File.append("devices",
              [&](json::OStream &JSON) { JSON.attribute("count", Count); });
}

void CensusWriterTy::noteSite(const LocationTy &Location, CodeAddressTy Address,
                              bool IsCall, bool IsNowait) {
  File.append("site", [&](json::OStream &JSON) {
    JSON.attribute("kind", IsNowait ? "nowait" : "blocking");
    JSON.attribute("selector", SiteListTy::getExactSelector(Location));
    addLocation(JSON, Location);
    JSON.attribute("call", IsCall);
    JSON.attribute("own", IsOwnRuntime);
    JSON.attribute("module", toJSONText(Address.Module));
  });
}

void CensusWriterTy::noteDelay(uint64_t Milliseconds) {
  File.append("delay",
              [&](json::OStream &JSON) { JSON.attribute("ms", Milliseconds); });
}

void CensusWriterTy::noteCallers(const LocationTy &Site,
                                 ArrayRef<FrameTy> Callers) {
  File.append("callers", [&](json::OStream &JSON) {
    JSON.attribute("selector", SiteListTy::getExactSelector(Site));
    JSON.attribute("stack", writeFrames(Callers));
  });
}

void CensusWriterTy::noteUnchecked(StringRef Reason) {
  File.append("unchecked",
              [&](json::OStream &JSON) { JSON.attribute("reason", Reason); });
}

void CensusWriterTy::write(const FindingRecordTy &Finding, bool IsShown) {
  File.append("finding", [&](json::OStream &JSON) {
    JSON.attribute("shown", IsShown);
    addFields(JSON, Finding.toJSON(/*ForSearch=*/true));
  });
}

void CensusWriterTy::write(const CureRecordTy &Cure) {
  File.append("cure",
              [&](json::OStream &JSON) { addFields(JSON, Cure.toJSON()); });
}

void CensusWriterTy::noteCureLeftOut(StringRef Text) {
  File.append("cure-left-out", [&](json::OStream &JSON) {
    JSON.attribute("text", toJSONText(Text));
  });
}

void CensusWriterTy::noteHostLine(uint64_t Probe, const SideTy &Statement) {
  File.append("host-line", [&](json::OStream &JSON) {
    JSON.attribute("probe", Probe);
    JSON.attribute("statement", Statement.toJSON());
  });
}

void CensusWriterTy::noteGap(StringRef Gap, bool IsOfRuntime) {
  File.append(IsOfRuntime ? "not-checked" : "gap", [&](json::OStream &JSON) {
    JSON.attribute("text", toJSONText(Gap));
  });
}

void CensusWriterTy::noteProgress(const CheckCountsTy &Counts,
                                  StringRef GapIfLast) {
  File.append("coverage", [&](json::OStream &JSON) {
    JSON.attribute("tasks", Counts.NumTasks);
    JSON.attribute("unwatched", Counts.NumUnwatched);
    JSON.attribute("text", toJSONText(GapIfLast));
  });
}

void CensusWriterTy::noteReplays(const ReplayCountsTy &Counts) {
  File.append("replays",
              [&](json::OStream &JSON) { addFields(JSON, Counts.toJSON()); });
}

} // namespace llvm::omp::target::force_sync
