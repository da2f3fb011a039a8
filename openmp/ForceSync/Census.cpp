//===- Census.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Tells omp-sync that the runtime is in play and which sites it has met.
//
//===----------------------------------------------------------------------===//

#include "ForceSync/Census.h"
#include "ForceSync/Log.h"

#include "llvm/Support/FileSystem.h"

namespace llvm::omp::target::force_sync {

void CensusTy::open(const ProcessTy &Process) {
  const char *Folder = getenv(CensusVariable);
  if (!Folder)
    return;
  // On a node that does not share the folder this fails, and omp-sync says what
  // its silence may mean.
  (void)File.open(
      (Twine(Folder) + "/" + Process.Host + "." + Twine(Process.Pid) + ".jsonl")
          .str());
  WantsLines = sys::fs::exists(Twine(Folder) + "/" + CensusLinesRequest);
}

void CensusTy::noteStart(bool CanForceNowait) {
  File.append("start", [&](json::OStream &JSON) {
    JSON.attribute("nowait", CanForceNowait);
  });
}

void CensusTy::noteDevices(int Count) {
  File.append("devices",
              [&](json::OStream &JSON) { JSON.attribute("count", Count); });
}

void CensusTy::noteSite(const SiteTy &Site, const LocationTy &Location,
                        WaitKindTy Kind) {
  File.append("site", [&](json::OStream &JSON) {
    JSON.attribute("kind", getName(Kind));
    JSON.attribute("selector", SiteFilterTy::getExactSelector(Location));
    addLocation(JSON, Location);
    JSON.attribute("call", Site.IsCall);
    JSON.attribute("module", toJSONText(Site.Address.Module));
  });
}

void CensusTy::noteDelay(uint64_t Milliseconds) {
  File.append("delay",
              [&](json::OStream &JSON) { JSON.attribute("ms", Milliseconds); });
}

} // namespace llvm::omp::target::force_sync
