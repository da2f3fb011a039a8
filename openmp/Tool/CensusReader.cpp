//===- CensusReader.cpp ---------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What the processes of one run have told of themselves.
//
//===----------------------------------------------------------------------===//

#include "Tool/CensusReader.h"
#include "Tool/Console.h"
#include "Tool/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <map>

namespace ompsync {

SiteInfoTy SiteInfoTy::fromJSON(const json::Object &Object) {
  auto Text = [&](StringRef Key) {
    return Object.getString(Key).value_or("").str();
  };
  auto Number = [&](StringRef Key) {
    return static_cast<unsigned>(Object.getInteger(Key).value_or(0));
  };
  return {Text("selector"),         Text("file"),
          Text("function"),         Text("module"),
          Number("line"),           Number("column"),
          Text("kind") == "nowait", Object.getBoolean("call").value_or(false)};
}

json::Object SiteInfoTy::toJSON() const {
  return json::Object{{"selector", Selector},
                      {"file", File},
                      {"function", Function},
                      {"module", Module},
                      {"line", Line},
                      {"column", Column},
                      {"kind", IsNowait ? "nowait" : "blocking"},
                      {"call", IsCall}};
}

CensusResultTy CensusResultTy::read(StringRef Folder) {
  CensusResultTy Result;
  std::map<std::string, SiteInfoTy> Sites;
  for (const std::string &Path : listFolder(Folder)) {
    if (sys::path::extension(Path) == ".foreign")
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
      } else if (Event == "delay") {
        Result.DelayMs += Object.getInteger("ms").value_or(0);
      } else if (Event == "site") {
        const SiteInfoTy Site = SiteInfoTy::fromJSON(Object);
        Result.HasDeviceWork |= !Site.IsNowait;
        Sites.try_emplace(Site.Selector, Site).first->second.IsNowait |=
            Site.IsNowait;
      }
    }
    Result.HasProcessWithoutDevice |= NumDevices == 0;
  }
  for (auto &[Selector, Site] : Sites)
    Result.Sites.push_back(std::move(Site));
  sort(Result.Sites, [](const SiteInfoTy &A, const SiteInfoTy &B) {
    return std::tie(B.IsNowait, A.File, A.Line, A.Column) <
           std::tie(A.IsNowait, B.File, B.Line, B.Column);
  });
  return Result;
}

std::optional<std::string> CensusResultTy::whyNotInPlay() const {
  if (HasDeviceWork)
    return std::nullopt;
  std::string Reason;
  if (HasProcessWithoutDevice)
    Reason = "no device fits the program's images, so it fell back to the host";
  else if (HasStarted)
    Reason = "no kernel or copy reached a device; see OMP_TARGET_OFFLOAD and "
             "the program's if and device clauses";
  else if (StringRef(ForeignRuntime).starts_with("libgomp"))
    Reason = "the program uses GCC's libgomp; build it with clang 19";
  else if (!ForeignRuntime.empty())
    Reason = "the program uses " + quote(ForeignRuntime) +
             " of another LLVM version; build it with clang 19";
  else
    Reason = "no process on this machine loaded it, so the program does not "
             "offload, or ran on other nodes only";
  return "the runtime never came into play: " + Reason +
         ". `omp-sync doctor PROGRAM` says more";
}

} // namespace ompsync
