//===- CureVerdict.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Tells the cures that a search has found, in the user's terms.
//
//===----------------------------------------------------------------------===//

#include "Tool/Bisect/CureVerdict.h"
#include "Support/Text.h"
#include "Tool/Bisect/Hints.h"
#include "Tool/Bisect/Verdict.h"
#include "Tool/Common/Console.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace ompsync {

using rt::CureKindTy;

/// Returns the name that a directive at the cure's site would use.
static std::string nameData(const rt::CureRecordTy &Cure) {
  const std::string &Name =
      Cure.NameAtSite.empty() ? Cure.Variable : Cure.NameAtSite;
  return Name.empty() ? "the data" : rt::printable(Name);
}

static std::string describeCure(const rt::CureRecordTy &Cure) {
  switch (Cure.Kind) {
  case CureKindTy::Zero:
    return "starting " + nameData(Cure) + " as zeros on the device";
  case CureKindTy::Upload:
    return "uploading " + nameData(Cure) + " before this";
  case CureKindTy::Download:
    return "downloading " + nameData(Cure) + " after this";
  case CureKindTy::Serial:
    return "running this kernel on one thread";
  case CureKindTy::Host:
    return "running this kernel on the CPU";
  }
  llvm_unreachable("unknown cure");
}

static std::string describeFault(const rt::CureRecordTy &Cure) {
  switch (Cure.Kind) {
  case CureKindTy::Zero:
    return nameData(Cure) +
           " is allocated here, and read on the device before it is set";
  case CureKindTy::Upload:
    return "the device lacks the host's values of " + nameData(Cure) + " here";
  case CureKindTy::Download:
    return "the host does not get what this writes to " + nameData(Cure);
  case CureKindTy::Serial:
    return "this kernel's result depends on the order of its threads";
  case CureKindTy::Host:
    return "this kernel's result on the device is not the CPU's";
  }
  llvm_unreachable("unknown cure");
}

static void printCure(const rt::CureRecordTy &Cure,
                      const std::optional<rt::SideTy> &Host, const FixTy &Fix,
                      const JournalTy &Journal) {
  // A cure of a whole kernel hides its fault, which the check may have named.
  const rt::FindingRecordTy *Cause =
      Cure.Kind >= CureKindTy::Serial ? findCause(Cure, Journal) : nullptr;
  const rt::SiteRecordTy Site = findSite(Cure.Site, Journal);
  printAnswer(Site, findSources(Site).front(),
              Cause ? rt::printable(Cause->Summary, SIZE_MAX)
                    : describeFault(Cure));
  printFix(Fix);
  const bool IsUpload = Cure.Kind == CureKindTy::Upload;
  if (Cure.isCopy() && Cure.Mapped.Line)
    outs() << "  mapped at  " << Cure.Mapped.describe() << '\n';
  if (Host)
    outs() << "  the host   " << Host->describe()
           << (IsUpload ? " writes it" : " uses the old values") << '\n';
  if (Cure.isCopy() && Cure.NumBytes < Cure.Size)
    outs() << formatv(
        "  differs    in bytes {0} to {1} of {2}, the first time\n",
        Cure.Offset, Cure.Offset + Cure.NumBytes - 1, Cure.Size);
}

static void printAttempts(const CureResultTy &Result) {
  for (const CureFindingTy::AttemptTy &Attempt : Result.Attempts)
    outs() << "  " << join(spellEverywhere(Attempt.Everywhere), " ") << ": "
           << (!Attempt.NumApplied       ? "had nothing to change"
               : Attempt.Failure.empty() ? "passed, but could not be narrowed"
                                         : "failed (" + Attempt.Failure + ")")
           << '\n';
  for (const std::string &Text : Result.LeftOut)
    outs() << "  but " << rt::Printable{Text, SIZE_MAX} << '\n';
}

void printCures(const CureResultTy &Result, ArrayRef<FixTy> Fixes,
                const JournalTy &Journal) {
  switch (Result.Ending) {
  case CureFindingTy::NotSearched:
    return;
  case CureFindingTy::Found:
    for (const auto &[Cure, Host, Fix] :
         zip(Result.Cures, Result.HostLines, Fixes))
      printCure(Cure, Host, Fix, Journal);
    for (const rt::CureRecordTy &Cure : Result.Cures) {
      const rt::SiteRecordTy Site = findSite(Cure.Site, Journal);
      outs() << getPlace(Site, findSources(Site).front()) << ' '
             << describeCure(Cure)
             << (Result.Cures.size() == 1 ? " makes the failure go away\n"
                                          : " is needed\n");
    }
    outs() << "With "
           << (Result.Cures.size() == 1 ? "this cure" : "these cures")
           << " and no other it passed "
           << countOf(Result.NumConfirmations, "run")
           << ". A cure is an experiment,\nand can hide a fault without "
              "being its fix.";
    break;
  case CureFindingTy::OnlyRounding:
    outs() << "The device only rounds otherwise than the host, so no line is "
              "blamed and no cure is\noffered. The program's own test of its "
              "result is too strict for that.";
    break;
  case CureFindingTy::FailureIsGone:
    outs() << "It would not fail again, so no cure is named. Only the first "
              "run is "
              "checked, and a\ncheck marks device memory that nothing has "
              "written.";
    break;
  case CureFindingTy::OutOfRuns:
    printAttempts(Result);
    outs()
        << "The runs ran out during the search for a cure. Go on with --resume "
           "and a larger\n--max-runs.";
    break;
  case CureFindingTy::NothingHelps:
    outs() << (Result.OnlyEverywhere ? "No one line was found"
                                     : "No cure was found")
           << ". These were tried, and then their parts:\n";
    printAttempts(Result);
    outs()
        << "Look for a scalar that a kernel changes with no reduction or map "
           "clause, and so is\nfirstprivate; a section that is too short; an "
           "access out of bounds; or a fault on the host.";
    break;
  }
  if (!Result.Command.empty())
    outs() << " See it pass with\n  " << Result.Command;
  outs() << '\n';
}

void addCures(json::Object &Verdict, const CureResultTy &Result,
              ArrayRef<FixTy> Fixes) {
  json::Array List;
  for (const auto &[Cure, Host, Fix] :
       zip(Result.Cures, Result.HostLines, Fixes)) {
    json::Object Entry{{"kind", getName(Cure.Kind)},
                       {"site", Cure.Site.toJSON()},
                       {"advice", rt::toUTF8(Fix.Advice)},
                       {"command", rt::toUTF8(Result.Command)}};
    if (Cure.Kind <= CureKindTy::Download)
      Entry["variable"] = rt::toUTF8(Cure.Variable);
    if (Cure.Mapped.Line)
      Entry["mapped"] = Cure.Mapped.toJSON();
    if (Host)
      Entry["host"] = Host->toJSON();
    List.push_back(std::move(Entry));
  }
  constexpr const char *Endings[] = {"skipped",       "found",
                                     "nothing-helps", "failure-gone",
                                     "out-of-runs",   "only-rounding"};
  Verdict["cures"] = std::move(List);
  Verdict["cure_search"] = Endings[Result.Ending];
}

void addCures(SARIFTy &Results, const CureResultTy &Result,
              ArrayRef<FixTy> Fixes) {
  for (const auto &[Cure, Host, Fix] :
       zip(Result.Cures, Result.HostLines, Fixes)) {
    Results.add(getName(Cure.Kind), "error",
                "The failure goes away by " + describeCure(Cure) +
                    ". To fix it, " + Fix.Advice + ".",
                Cure.Site,
                {{Host.value_or(rt::SideTy()), "the host's statement"},
                 {Cure.Mapped, "where it was mapped"}});
    Results.addFix(Fix.Advice, Fix.Edits);
  }
}

} // namespace ompsync
