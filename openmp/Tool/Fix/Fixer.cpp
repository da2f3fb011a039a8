//===- Fixer.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Turns findings and cures into edits of the user's sources.
//
//===----------------------------------------------------------------------===//

#include "Tool/Fix/Fixer.h"
#include "Support/Text.h"
#include "Tool/Common/Console.h"
#include "Tool/Common/Files.h"
#include "Tool/Fix/Diff.h"

#include "llvm/Support/FormatVariadic.h"

namespace ompsync {

static cl::opt<std::string>
    PatchPath("fix", cl::sub(CheckCommand), cl::sub(BisectCommand),
              cl::value_desc("file"),
              cl::desc("Write the sure fixes as a diff for `patch -p1`"));

bool wantsPatch() { return PatchPath.getNumOccurrences(); }

Error choosePatchOutput(ArrayRef<std::string> OtherOutputs) {
  if (!wantsPatch())
    return Error::success();
  if (Error Err = chooseOutput(expandOutputName(PatchPath), fix::isDiff)
                      .moveInto(PatchPath.getValue()))
    return Err;
  if (is_contained(OtherOutputs, PatchPath))
    return createStringError("--fix needs a file of its own");
  return Error::success();
}

std::string FixTy::formatLines() const {
  return WhyNone.empty() ? fix::formatChangedLines(Edits)
                         : "  no patch   " + WhyNone + "\n";
}

void FixTy::reword(rt::FindingRecordTy &Finding) const {
  if (const size_t At = Finding.Text.rfind(Finding.Advice + "\n");
      At != std::string::npos && !Finding.Advice.empty())
    Finding.Text.replace(At, Finding.Advice.size(), Advice);
  Finding.Advice = Advice;
}

FixTy FixerTy::follow(
    std::string Advice,
    function_ref<Error(fix::ProgramTy &, fix::PlanTy &)> Rule) {
  if (!Program)
    Program.emplace(Sites, Command);
  fix::PlanTy Plan{std::move(Advice), {}};
  FixTy Fix;
  Error Err = Rule(*Program, Plan);
  if (!Err)
    Err = Plan.Changes.render().moveInto(Fix.Edits);
  if (fix::ChangesTy Both = Patch; !Err) {
    if (Both.merge(Plan.Changes) && !errorToBool(Both.render().takeError()))
      Patch = std::move(Both);
    else
      Err = createStringError("another fix edits the same clause");
  }
  Fix.Advice = std::move(Plan.Advice);
  if (Err) {
    Fix.Edits.clear();
    Fix.WhyNone = toString(std::move(Err));
  }
  return Fix;
}

static Error planFinding(fix::ProgramTy &Program,
                         const rt::FindingRecordTy &Finding,
                         fix::PlanTy &Plan) {
  if (Finding.Kind == "unwaited")
    return planWait(Program, Finding.First, {}, Plan);
  if (Finding.Kind == "kernel-race")
    return planKernelRace(Program, Finding, Plan);
  Error Err =
      planCopy(Program,
               {Finding.Cause != "download", Finding.Variable, Finding.First,
                Finding.Second, Finding.Host, /*IsProved=*/false,
                Finding.Details.getBoolean("released") == true},
               Plan);
  // What nothing has written may not be the host's to give.
  if (Err && Finding.Kind == "uninitialized")
    Plan.Advice = Finding.Advice;
  return Err;
}

FixTy FixerTy::fix(const rt::FindingRecordTy &Finding) {
  // Correct programs have leads too.
  if (Finding.LeadScore ||
      !fix::isOneOf(Finding.Kind,
                    "race unwaited kernel-race stale uninitialized"))
    return {Finding.Advice, {}, ""};
  std::vector<const rt::FindingRecordTy *> Group{&Finding};
  for (const rt::FindingRecordTy &Other : Findings)
    if (!Other.IsSuppressed && Other.getCause() == Finding.getCause() &&
        Other.getKey() != Finding.getKey())
      Group.push_back(&Other);
  return follow(Finding.Advice,
                [&](fix::ProgramTy &Program, fix::PlanTy &Plan) -> Error {
                  if (Finding.Kind == "race")
                    return planWait(Program, Finding.First, Group, Plan);
                  if (Error Err = planFinding(Program, Finding, Plan))
                    return Err;
                  for (const rt::FindingRecordTy *Other : drop_begin(Group))
                    if (fix::PlanTy More;
                        !errorToBool(planFinding(Program, *Other, More)) &&
                        !StringRef(Plan.Advice).contains(More.Advice) &&
                        Plan.Changes.merge(More.Changes))
                      Plan.Advice += "; " + More.Advice;
                  return Error::success();
                });
}

static std::string adviseInWords(const rt::CureRecordTy &Cure) {
  const std::string Site = Cure.Site.describe();
  if (Cure.isCopy())
    return formatv(
        "release the mapping of {0} before its memory is freed, with "
        "target exit data; {1} finds it still there, and copies nothing",
        Cure.Mapped.describe(), Site);
  if (Cure.Kind == rt::CureKindTy::Zero)
    return formatv(
        "set {0} on the device before it is read, or upload it at {1}",
        Cure.Variable.empty() ? "the data" : rt::printable(Cure.Variable),
        Site);
  if (Cure.Kind == rt::CureKindTy::Serial)
    return formatv(
        "at {0}, look for a variable that should be private, a missing "
        "reduction or atomic, or an iteration that needs another's result",
        Site);
  return formatv(
      "at {0}, look for code that differs on the device, a host pointer, "
      "an access out of bounds, or a fault of the compiler",
      Site);
}

FixTy FixerTy::fix(const rt::CureRecordTy &Cure,
                   const std::optional<rt::SideTy> &Host) {
  if (!Cure.isCopy() || Cure.IsLeftOver)
    return {adviseInWords(Cure), {}, ""};
  const fix::MissingCopyTy Copy{Cure.Kind == rt::CureKindTy::Upload,
                                Cure.Variable,
                                {Cure.Site, {}, {}},
                                Cure.IsGlobal ? rt::FrameTy() : Cure.Mapped,
                                Host,
                                /*IsProved=*/true};
  return follow("", [&](fix::ProgramTy &Program, fix::PlanTy &Plan) {
    return planCopy(Program, Copy, Plan);
  });
}

FixTy FixerTy::fixWait(const rt::SiteRecordTy &Site,
                       ArrayRef<const rt::FindingRecordTy *> Races) {
  const rt::SideTy Nowait{
      {Site.File, Site.Function, Site.Line, Site.Column}, {}, {}};
  return follow(
      Races.empty() ? "add a taskwait after " + Nowait.describe() +
                          ", before its data is used or goes out of scope"
                    : Races.front()->Advice,
      [&](fix::ProgramTy &Program, fix::PlanTy &Plan) {
        return planWait(Program, Races.empty() ? Nowait : Races.front()->First,
                        Races, Plan);
      });
}

Error FixerTy::writePatch() const {
  if (!wantsPatch())
    return Error::success();
  const std::vector<EditTy> Edits = cantFail(Patch.render());
  if (Error Err = writeFile(PatchPath, fix::formatDiff(Edits)))
    return Err;
  if (Edits.empty())
    printNote("no fix is sure, so " + quote(PatchPath) + " is empty");
  else if (!rt::isStream(PatchPath))
    printNote("apply the fix with: patch -p1 < " + quote(PatchPath));
  return Error::success();
}

} // namespace ompsync
