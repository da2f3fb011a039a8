//===- CensusReader.cpp ---------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Reads the census of a run.
//
//===----------------------------------------------------------------------===//

#include "Formats/Census.h"
#include "Support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <map>

namespace llvm::omp::target::force_sync {

SiteRecordTy SiteRecordTy::fromJSON(const json::Object &Object) {
  SiteRecordTy Site;
  Site.Selector = getText(Object, "selector");
  Site.File = getText(Object, "file");
  Site.Function = getText(Object, "function");
  Site.Module = getText(Object, "module");
  Site.Line = getCount(Object, "line");
  Site.Column = getCount(Object, "column");
  Site.IsNowait = Object.getString("kind") == "nowait";
  Site.IsCall = Object.getBoolean("call") == true;
  Site.IsOwnRuntime = Object.getBoolean("own") == true;
  return Site;
}

json::Object SiteRecordTy::toJSON() const {
  return json::Object{{"selector", Selector},
                      {"file", File},
                      {"function", Function},
                      {"module", Module},
                      {"line", Line},
                      {"column", Column},
                      {"kind", IsNowait ? "nowait" : "blocking"},
                      {"call", IsCall},
                      {"own", IsOwnRuntime}};
}

CensusTy CensusTy::read(StringRef Folder) {
  CensusTy Result;
  std::map<std::string, SiteRecordTy> Sites;
  for (const std::string &Path : listFolder(Folder)) {
    if (sys::path::extension(Path) == CensusForeignSuffix)
      Result.ForeignRuntime = sys::path::stem(Path);
    std::optional<int64_t> NumDevices;
    const std::unique_ptr<MemoryBuffer> Text = readFile(Path);
    for (StringRef Line : split(Text->getBuffer(), '\n')) {
      const json::Object Object = parseObject(Line).value_or(json::Object());
      const std::optional<StringRef> Event = Object.getString("event");
      if (Event == "start") {
        Result.HasStarted = true;
        Result.HasUnpatchedLibomp |= Object.getBoolean("nowait") != true;
      } else if (Event == "devices") {
        NumDevices = Object.getInteger("count");
      } else if (Event == "obstacle") {
        Result.Obstacle = getText(Object, "reason");
      } else if (Event == "libomp-crash") {
        Result.HasLibompCrash = true;
      } else if (Event == "delay") {
        Result.DelayMs += getCount(Object, "ms");
      } else if (Event == "site") {
        const SiteRecordTy Site = SiteRecordTy::fromJSON(Object);
        Result.HasDeviceWork |= !Site.IsNowait;
        Sites.try_emplace(Site.Selector, Site).first->second.IsNowait |=
            Site.IsNowait;
      } else if (Event == "report") {
        Result.HasTimeout |= Object.getString("cause") == "timeout";
        if (Result.Report.empty())
          Result.Report = getText(Object, "text");
      }
    }
    Result.HasProcessWithoutDevice |= NumDevices == 0;
  }
  for (auto &[Selector, Site] : Sites)
    Result.Sites.push_back(std::move(Site));
  sort(Result.Sites, [](const SiteRecordTy &A, const SiteRecordTy &B) {
    return std::tie(B.IsNowait, A.File, A.Line, A.Column) <
           std::tie(A.IsNowait, B.File, B.Line, B.Column);
  });
  return Result;
}

} // namespace llvm::omp::target::force_sync
