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

#include "llvm/ADT/MapVector.h"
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
  for (const json::Value &Stack : getList(Object, "callers"))
    Site.Callers.push_back(readFrames(Stack.getAsArray()));
  return Site;
}

json::Object SiteRecordTy::toJSON() const {
  json::Array Stacks;
  for (const std::vector<FrameTy> &Stack : Callers)
    Stacks.push_back(writeFrames(Stack));
  return json::Object{
      {"selector", Selector}, {"callers", std::move(Stacks)},
      {"file", File},         {"function", Function},
      {"module", Module},     {"line", Line},
      {"column", Column},     {"kind", IsNowait ? "nowait" : "blocking"},
      {"call", IsCall},       {"own", IsOwnRuntime}};
}

using FindingsByKeyTy =
    MapVector<std::string, FindingRecordTy, std::map<std::string, unsigned>>;

static void merge(FindingsByKeyTy &Findings, const std::string &Key,
                  FindingRecordTy New) {
  const auto [Place, IsNew] = Findings.try_emplace(Key, New);
  if (IsNew)
    return;
  FindingRecordTy *Old = &Place->second;
  if (New.isStrongerThan(*Old))
    std::swap(*Old, New);
  Old->Count += New.Count;
  Old->IsShown |= New.IsShown && New.IsCertain == Old->IsCertain;
  append_range(Old->Ranks, New.Ranks);
  sort(Old->Ranks);
  Old->Ranks.erase(std::unique(Old->Ranks.begin(), Old->Ranks.end()),
                   Old->Ranks.end());
  for (const uint64_t Occurrence : New.Occurrences)
    if (!is_contained(Old->Occurrences, Occurrence))
      Old->Occurrences.push_back(Occurrence);
}

static void addOnce(std::vector<std::string> &Sentences, StringRef New) {
  if (!New.empty() && !is_contained(Sentences, New))
    Sentences.emplace_back(New);
}

CensusTy CensusTy::read(StringRef Folder) {
  CensusTy Result;
  FindingsByKeyTy AllFindings;
  std::map<std::string, SiteRecordTy> Sites;
  std::map<std::string, std::vector<std::vector<FrameTy>>> Callers;
  for (const std::string &Path : listFolder(Folder)) {
    if (sys::path::extension(Path) == CensusForeignSuffix)
      Result.ForeignRuntime = sys::path::stem(Path);
    if (int Cause; !StringRef(Path)
                        .rsplit(CensusFailureSuffix)
                        .second.getAsInteger(10, Cause))
      Result.WriteFailure = {Cause, std::generic_category()};
    std::optional<int64_t> NumDevices;
    CheckCountsTy Counts;
    ReplayCountsTy Replays;
    std::string GapAtEnd;
    FindingsByKeyTy Findings;
    const std::unique_ptr<MemoryBuffer> Text = readFile(Path);
    for (StringRef Line : split(Text->getBuffer(), '\n')) {
      const json::Object Object = parseObject(Line).value_or(json::Object());
      const std::optional<StringRef> Event = Object.getString("event");
      if (Event == "start") {
        Result.HasStarted = true;
        ++Result.NumProcesses;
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
      } else if (Event == "callers") {
        Callers[getText(Object, "selector")].push_back(
            readFrames(Object.getArray("stack")));
      } else if (Event == "finding") {
        FindingRecordTy Finding = FindingRecordTy::fromJSON(Object);
        const std::string Key = Finding.getKey();
        Findings[Key] = std::move(Finding);
      } else if (Event == "cure") {
        Result.Cures.push_back(CureRecordTy::fromJSON(Object));
      } else if (Event == "cure-left-out") {
        addOnce(Result.CuresLeftOut, getText(Object, "text"));
      } else if (Event == "host-line") {
        Result.HostLines.emplace(
            getCount(Object, "probe"),
            SideTy::fromJSON(Object.getObject("statement")));
      } else if (Event == "coverage") {
        Result.HasChecked = true;
        Counts = {getCount(Object, "tasks"), getCount(Object, "unwatched")};
        GapAtEnd = getText(Object, "text");
      } else if (Event == "replays") {
        Replays = ReplayCountsTy::fromJSON(Object);
      } else if (Event == "gap") {
        addOnce(Result.Coverage.Gaps, getText(Object, "text"));
      } else if (Event == "not-checked") {
        addOnce(Result.Coverage.NotChecked, getText(Object, "text"));
      } else if (Event == "unchecked") {
        Result.Unchecked = getText(Object, "reason");
      } else if (Event == "report") {
        Result.HasTimeout |= Object.getString("cause") == "timeout";
        if (Result.Report.empty())
          Result.Report = getText(Object, "text");
      }
    }
    Result.HasProcessWithoutDevice |= NumDevices == 0;
    Result.Coverage.NumTasks += Counts.NumTasks;
    Result.Coverage.NumUnwatched += Counts.NumUnwatched;
    Result.Coverage.Replay.add(Replays);
    addOnce(Result.Coverage.Gaps, GapAtEnd);
    for (auto &[Key, Finding] : Findings)
      if (Finding.Count)
        merge(AllFindings, Key, std::move(Finding));
  }
  for (auto &[Key, Finding] : AllFindings)
    Result.Findings.push_back(std::move(Finding));
  sort(Result.Cures, [](const CureRecordTy &A, const CureRecordTy &B) {
    auto GetOrder = [](const CureRecordTy &Cure) {
      return std::tie(Cure.Kind, Cure.Site.File, Cure.Site.Line, Cure.Selector,
                      Cure.Variable, Cure.Rank);
    };
    return GetOrder(A) < GetOrder(B);
  });
  Result.Cures.erase(unique(Result.Cures,
                            [](const CureRecordTy &A, const CureRecordTy &B) {
                              return A.getKey() == B.getKey();
                            }),
                     Result.Cures.end());
  for (auto &[Selector, Site] : Sites) {
    Site.Callers = std::move(Callers[Selector]);
    Result.Sites.push_back(std::move(Site));
  }
  sort(Result.Sites, [](const SiteRecordTy &A, const SiteRecordTy &B) {
    return std::tie(B.IsNowait, A.File, A.Line, A.Column) <
           std::tie(A.IsNowait, B.File, B.Line, B.Column);
  });
  return Result;
}

} // namespace llvm::omp::target::force_sync
