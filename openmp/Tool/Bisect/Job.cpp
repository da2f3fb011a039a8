//===- Job.cpp ------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Turning a trial into a job.
//
//===----------------------------------------------------------------------===//

#include "Tool/Bisect/Job.h"
#include "Core/Options.h"
#include "Formats/ReplayChoice.h"
#include "Formats/SavedFiles.h"
#include "Formats/SiteList.h"
#include "Tool/Bisect/Conflicts.h"
#include "Tool/Common/Files.h"
#include "Tool/Launch/Findings.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"

namespace ompsync {

using rt::getVariable;
using rt::OptionIdTy;

static cl::opt<std::string> FirstReplay(
    "replay", cl::sub(BisectCommand), cl::value_desc("which"),
    cl::desc("The launches that the first run replays, as for check"));

Expected<WordsTy> getReplayOptions() {
  if (FirstReplay.empty())
    return WordsTy();
  if (Error Err = rt::ReplayChoiceTy::fromSetting(FirstReplay).takeError())
    return createStringError("--replay: " + toString(std::move(Err)));
  return WordsTy{"--replay=" + FirstReplay};
}

RunFilesTy::RunFilesTy(const JournalTy &Journal)
    : Journal(Journal),
      Name(rt::saved::ScratchPrefix + utohexstr(sys::Process::GetRandomNumber(),
                                                /*LowerCase=*/false,
                                                /*Width=*/8)) {}

Error RunFilesTy::request(StringRef Request) const {
  return writeFile(joinPath(getCensus(), Request), "");
}

void RunFilesTy::keep(StringRef NewName, StringRef Suffix) const {
  Journal.removeScratch((NewName + Suffix).str());
  (void)sys::fs::rename(getPath(Suffix), Journal.getPath(NewName + Suffix));
}

Expected<SettingsTy> getUntouchedSettings(const RunFilesTy &Files) {
  if (Error Err = Files.request(rt::CensusUntouchedRequest))
    return std::move(Err);
  Expected<SettingsTy> Mode = getModeSettings(Files.getCensus());
  if (!Mode)
    return Mode.takeError();
  return SettingsTy{*Mode->find("LD_AUDIT"), *Mode->find(rt::CensusVariable)};
}

static Error addTrialSettings(const TrialTy &Trial, const RunFilesTy &Files,
                              SettingsTy &Settings) {
  for (const OptionIdTy Id : {OptionIdTy::Mirror, OptionIdTy::Zero,
                              OptionIdTy::Serial, OptionIdTy::OnHost})
    Settings[getVariable(Id)] = "";
  Settings[rt::ProbesVariable] = "";
  if (Trial.Kind == TrialKindTy::OnHostAlone)
    Settings["OMP_TARGET_OFFLOAD"] = "disabled";
  if (Trial.HostChanges & OneThread)
    Settings["OMP_TEAMS_THREAD_LIMIT"] = Settings["KMP_TEAMS_THREAD_LIMIT"] =
        "1";
  for (const auto &[Change, Request] :
       {std::pair(SkewedClocks, &*rt::CensusSkewRequest),
        std::pair(RoundingUp, &*rt::CensusRoundingRequest)})
    if (Trial.HostChanges & Change)
      if (Error Err = Files.request(Request))
        return Err;
  for (const auto &[Variable, Value] : Trial.Settings) {
    const std::string Path = Files.getPath("." + Variable);
    Settings[Variable] = Trial.Kind == TrialKindTy::Cured ? "@" + Path : Value;
    if (Trial.Kind == TrialKindTy::Cured)
      if (Error Err = writeFile(Path, Value))
        return Err;
  }
  return Error::success();
}

/// Returns the text of a file of sites, or nothing if all are waited for.
static std::string listWaits(const TrialTy &Trial, const JournalTy &Journal) {
  std::string Late;
  for (auto [Number, Site] : enumerate(Journal.getSites()))
    if (Trial.Kind == TrialKindTy::PluginWaits ||
        binary_search(Trial.Deferred, Number))
      for (const rt::FindingRecordTy *Race : findConflicts(Site, Journal))
        for (const uint64_t Occurrence : Race->Occurrences)
          if (Occurrence > rt::SiteListTy::NumAlwaysLate)
            Late +=
                (rt::SiteListTy::LatePrefix + Twine(Occurrence) + "\n").str();
  if (Trial.Deferred.empty() && Late.empty())
    return "";

  std::string List;
  for (auto [Number, Site] : enumerate(Journal.getSites()))
    if (!binary_search(Trial.Deferred, Number))
      List += Site.Selector + "\n";
  for (const std::string &Caller : Trial.Callers)
    List += Caller + "\n";
  // With a plain "none", the runtime would not look for the lines of new sites.
  return (List.empty() ? "=none\n" : List) + Late;
}

Expected<JobTy> makeJob(const WordsTy &Command, const TrialTy &Trial,
                        const RunFilesTy &Files, const JournalTy &Journal,
                        bool IsFirst, double Timeout) {
  if (std::error_code Failure = sys::fs::create_directory(Files.getCensus()))
    return fileError("make", Files.getCensus(), Failure);
  if (IsFirst || Trial.Kind == TrialKindTy::Control ||
      Trial.Kind == TrialKindTy::Cured)
    if (Error Err = Files.request(Trial.Kind == TrialKindTy::Control
                                      ? rt::CensusControlRequest
                                      : rt::CensusLinesRequest))
      return std::move(Err);
  JobTy Job;
  Job.Command = Command;
  Job.OutputPath = Files.getPath(".stdout");
  Job.ErrorPath = Files.getPath(".stderr");
  const bool IsUntouched = Trial.Kind == TrialKindTy::Untouched;
  if (Error Err = (IsUntouched ? getUntouchedSettings(Files)
                               : getModeSettings(Files.getCensus()))
                      .moveInto(Job.Settings))
    return std::move(Err);
  // Or srun leaves the other ranks to wait for one that has died.
  if (!getenv("SLURM_KILL_BAD_EXIT"))
    Job.Settings["SLURM_KILL_BAD_EXIT"] = "1";
  if (IsUntouched)
    return Job;
  Job.Settings[rt::CheckVariable] = "";
  if (IsFirst || Trial.Kind == TrialKindTy::Probed)
    if (Error Err = addCheckSettings(Job.Settings, /*IsQuiet=*/true))
      return std::move(Err);
  const StringRef Replay =
      FirstReplay.empty() ? StringRef(getenv(rt::ReplayVariable)) : FirstReplay;
  // A wrapper script may change the folder.
  Job.Settings[rt::ReplayVariable] = !IsFirst ? "0"
                                     : Replay.starts_with("@")
                                         ? "@" + makeAbsolute(Replay.substr(1))
                                         : Replay.str();
  if (Error Err = addTrialSettings(Trial, Files, Job.Settings))
    return std::move(Err);

  // Each is set in every run, so that `mpirun -x` finds it.
  auto Set = [&](OptionIdTy Id, const Twine &Value) {
    Job.Settings[getVariable(Id)] = Value.str();
  };
  Set(OptionIdTy::Kinds,
      Trial.Kind == TrialKindTy::PluginWaits ? "kernel,copy" : "");
  Set(OptionIdTy::Sites, "");
  Set(OptionIdTy::Delay, Twine(Trial.Provocation.DelayMs));
  Set(OptionIdTy::Seed, Twine(Trial.Provocation.Seed));
  Set(OptionIdTy::Log, "");
  if (Timeout > 0 && !getenv(getVariable(OptionIdTy::Timeout)))
    Set(OptionIdTy::Timeout, formatv("{0:f3}", Timeout / 2));
  if (const std::string List = listWaits(Trial, Journal); !List.empty()) {
    if (Error Err = writeFile(Files.getPath(".sites"), List))
      return std::move(Err);
    Set(OptionIdTy::Sites, "@" + Files.getPath(".sites"));
  }
  return Job;
}

} // namespace ompsync
