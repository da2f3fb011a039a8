//===- Findings.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Turning a check on, and choosing which of its findings to show.
//
//===----------------------------------------------------------------------===//

#include "Tool/Launch/Findings.h"
#include "Core/Options.h"
#include "Formats/ReplayChoice.h"
#include "Tool/Common/Console.h"
#include "Tool/Common/Files.h"

#include "llvm/ADT/StringSet.h"

namespace ompsync {

static cl::opt<std::string>
    Replay("replay", cl::sub(CheckCommand), cl::value_desc("which"),
           cl::desc("Replay these launches on the CPU: auto (the default), 0, "
                    "all, or sites, each perhaps with #N for its Nth launch"));

Error addCheckSettings(SettingsTy &Settings, bool IsQuiet) {
  if (Replay.getNumOccurrences()) {
    if (Error Err = rt::ReplayChoiceTy::fromSetting(Replay).takeError())
      return createStringError("--replay=" + quote(Replay) + ": " +
                               toString(std::move(Err)));
    Settings[rt::ReplayVariable] = Replay;
  }
  Expected<std::string> Folder = findRuntimeFolder();
  if (!Folder)
    return Folder.takeError();
  Settings[rt::CheckVariable] = IsQuiet ? "quiet" : "1";
  // A check needs every operation finished.
  for (rt::OptionIdTy Id :
       {rt::OptionIdTy::Kinds, rt::OptionIdTy::Sites, rt::OptionIdTy::Delay})
    Settings.try_emplace(rt::getVariable(Id), "");
  const std::string Tools = StringRef(getenv("OMP_TOOL_LIBRARIES")).str();
  Settings["OMP_TOOL_LIBRARIES"] =
      Tools + (Tools.empty() ? "" : ":") + joinPath(*Folder, rt::AuditName);
  Settings["OMP_TOOL"] = "enabled";
  return Error::success();
}

std::vector<rt::FindingRecordTy>
chooseFindings(ArrayRef<rt::FindingRecordTy> All, bool WithLeads,
               size_t MaxLeads) {
  std::multimap<std::pair<int, int>, const rt::FindingRecordTy *> Ranked;
  for (const rt::FindingRecordTy &Finding : All)
    if (!Finding.IsSuppressed && (WithLeads || !Finding.LeadScore))
      Ranked.emplace(std::pair(Finding.LeadScore ? 2 : !Finding.IsCertain,
                               -static_cast<int>(Finding.LeadScore)),
                     &Finding);
  std::vector<rt::FindingRecordTy> Chosen;
  StringSet<> Leads;
  for (const auto &[Rank, Finding] : Ranked)
    if (!Finding->LeadScore ||
        (Leads.size() < MaxLeads &&
         Leads.insert(Finding->Kind + " " + Finding->Variable).second))
      Chosen.push_back(*Finding);
  return Chosen;
}

static void addOther(rt::FindingRecordTy &Group,
                     const rt::FindingRecordTy &More) {
  Group.Count += More.Count;
  Group.IsShown |= More.IsShown && More.IsCertain == Group.IsCertain;
  for (const int Rank : More.Ranks)
    if (!is_contained(Group.Ranks, Rank))
      Group.Ranks.insert(lower_bound(Group.Ranks, Rank), Rank);
  auto IsAlike = [&](const rt::SideTy &Side) {
    return Side.getLead().describe() == More.Second.getLead().describe();
  };
  if (!IsAlike(Group.Second) &&
      none_of(make_first_range(Group.Others), IsAlike))
    Group.Others.emplace_back(More.Second, More.Variable);
}

std::vector<rt::FindingRecordTy>
groupByCause(ArrayRef<rt::FindingRecordTy> Findings) {
  std::vector<rt::FindingRecordTy> Groups;
  StringMap<size_t> Places;
  for (const rt::FindingRecordTy &Finding : Findings)
    if (const auto [Place, IsNew] =
            Places.try_emplace(Finding.getCause(), Groups.size());
        IsNew)
      Groups.push_back(Finding);
    else
      addOther(Groups[Place->second], Finding);
  return Groups;
}

} // namespace ompsync
