//===- Judge.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Deciding from its output whether a run has failed.
//
//===----------------------------------------------------------------------===//

#include "Tool/Bisect/Judge.h"
#include "Support/Text.h"
#include "Tool/Bisect/Conflicts.h"
#include "Tool/Common/Console.h"
#include "Tool/Common/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

#include <sys/wait.h>
#include <unistd.h>

namespace ompsync {

static cl::opt<std::string>
    FailPattern("fail-pattern", cl::sub(BisectCommand), cl::value_desc("regex"),
                cl::desc("A run also fails if a line of its output matches"));
static cl::opt<std::string> PassPattern(
    "pass-pattern", cl::sub(BisectCommand), cl::value_desc("regex"),
    cl::desc("A run also fails unless a line of its output matches"));
static cl::opt<std::string> Check(
    "check", cl::sub(BisectCommand), cl::value_desc("command"),
    cl::desc(
        "A run also fails if this shell command, fed its stdout, then fails"));
static cl::opt<bool> Compare(
    "compare", cl::sub(BisectCommand),
    cl::desc(
        "A run also fails if its stdout differs from the synchronized run's"));
static cl::opt<std::string> ReferenceSource(
    "reference", cl::sub(BisectCommand), cl::value_desc("host|file"),
    cl::desc(
        "A run fails if its status, stdout or files differ from those of a "
        "run with offload disabled, or its stdout from the file, other than in "
        "times and rounding"));
static cl::opt<std::string>
    IgnoreLines("ignore-lines", cl::sub(BisectCommand), cl::value_desc("regex"),
                cl::desc("In a comparison, leave out the lines that match"));

static cl::opt<double>
    Tolerance("tolerance", cl::sub(BisectCommand), cl::value_desc("ratio"),
              cl::desc("In a comparison, let numbers differ by this much of "
                       "their size (default: as far as rounding moves them)"));

bool JudgeTy::isReferenceTheHost() { return ReferenceSource == "host"; }
bool JudgeTy::hasTolerance() { return Tolerance.getNumOccurrences(); }

static Expected<std::string> readExpected(StringRef Path) {
  const auto File = MemoryBuffer::getFileAsStream(Path);
  if (!File)
    return fileError("read the reference", Path, File.getError());
  if (std::optional<std::string> Text = rt::decodeText((*File)->getBuffer()))
    return std::move(*Text);
  return createStringError("the reference " + quote(Path) +
                           " is not valid UTF-16");
}

Expected<JudgeTy> JudgeTy::create() {
  const bool HasReference = ReferenceSource.getNumOccurrences();
  if (Compare && HasReference)
    return createStringError("give either --compare or --reference");
  if (Tolerance.getNumOccurrences() &&
      !((Compare || HasReference) && Tolerance >= 0 && Tolerance < 1))
    return createStringError(
        "--tolerance needs --compare or --reference, and a "
        "ratio such as 1e-12");
  if (!IgnoreLines.empty() && !Compare && !HasReference)
    return createStringError("--ignore-lines needs --compare or --reference");

  JudgeTy Judge;
  if (HasReference && !isReferenceTheHost())
    if (Error Err = readExpected(ReferenceSource).moveInto(Judge.ExpectedText))
      return std::move(Err);
  for (auto [Option, Pattern] : {std::pair(&FailPattern, &Judge.Fail),
                                 {&PassPattern, &Judge.Pass},
                                 {&IgnoreLines, &Judge.Ignore}})
    if (std::string Problem; Option->getNumOccurrences() &&
                             !Pattern->emplace(*Option).isValid(Problem))
      return createStringError(
          "--" + Option->ArgStr + "=" + quote(*Option) +
          " is not an extended regular expression: " + Problem);
  return Judge;
}

WordsTy JudgeTy::getOptions() const {
  WordsTy Words{FailPattern, PassPattern, Check, Compare ? "compare" : "",
                IgnoreLines};
  if (ReferenceSource.getNumOccurrences())
    Words.push_back(ExpectedText ? utohexstr(xxh3_64bits(*ExpectedText))
                                 : "host");
  return Words;
}

std::string JudgeTy::getTolerance() {
  return formatv("{0:e}", Tolerance.getValue());
}

RulesTy JudgeTy::getRules() const {
  RulesTy Rules;
  if (hasTolerance())
    Rules.Tolerance = Tolerance;
  Rules.IgnoredLines = Ignore ? &*Ignore : nullptr;
  return Rules;
}

void JudgeTy::setReference(const std::optional<HostRunsTy> &Runs,
                           bool HasSkew) {
  RulesTy Rules = getRules();
  Rules.GuessesTimes = !HasSkew;
  // The user's own check is the judge of the files, and may change them too.
  Reference = std::make_unique<ReferenceTy>(ExpectedText, Runs, Rules,
                                            /*ComparesFiles=*/Check.empty());
  OtherRounding.reset();
  if (Runs && !ExpectedText && Reference->isRounded() &&
      !Reference->compare(Runs->Varied, /*HasSeveralWriters=*/true)
           .Failure.empty())
    OtherRounding = std::make_unique<ReferenceTy>(
        std::nullopt, HostRunsTy{Runs->Varied, Runs->Plain, std::nullopt},
        Rules, /*ComparesFiles=*/Check.empty());
}

Error JudgeTy::takeSavedOutput(const JournalTy &Journal) {
  if (!ExpectedText)
    return Error::success();
  setReference(std::nullopt);
  return writeFile(Journal.getPath("expected.stdout"), *ExpectedText);
}

static Error noteHarmless(const DifferenceTy &Difference,
                          const JournalTy &Journal) {
  // A user who gives a tolerance knows of the rounding.
  for (const auto &[Name, Example] :
       {std::pair(&*JudgeTy::RoundingName, &Difference.Rounding),
        std::pair(&*JudgeTy::VaryingName, &Difference.Varying)})
    if (Difference.Failure.empty() && !Example->empty() &&
        !(JudgeTy::hasTolerance() && Example == &Difference.Rounding))
      if (Error Err = writeFile(Journal.getPath(Name), *Example))
        return Err;
  return Error::success();
}

Expected<std::string> JudgeTy::compare(const KeptRunTy &Run,
                                       bool HasSeveralWriters,
                                       const JournalTy &Journal) const {
  if (!Reference)
    return Run.Ending;
  const DifferenceTy Difference = Reference->compare(Run, HasSeveralWriters);
  if (Error Err = noteHarmless(Difference, Journal))
    return std::move(Err);
  if (!Difference.Failure.empty() && OtherRounding &&
      OtherRounding->compare(Run, HasSeveralWriters).Failure.empty())
    return Difference.Failure + LikeOtherRounding;
  return Difference.Failure;
}

static bool matchesAnyLine(const Regex &Pattern, StringRef Text) {
  return any_of(split(Text, '\n'), [&](StringRef Line) {
    return Pattern.match(Line.rtrim('\r'));
  });
}

static Expected<std::string> runCheck(const JobTy &Judged,
                                      const RunFilesTy &Files,
                                      SupervisorTy &Supervisor, double Limit) {
  JobTy Job;
  Job.Command = {"/bin/sh", "-c", Check};
  if (Error Err = getUntouchedSettings(Files).moveInto(Job.Settings))
    return std::move(Err);
  Job.InputPath = Judged.OutputPath;
  Job.OutputPath = Job.ErrorPath = Judged.OutputPath + ".check";
  Expected<EndingTy> Ending =
      Supervisor.run(Job, [&](double Seconds) { return Seconds > Limit; });
  const std::string Said =
      rt::printable(readFile(Job.OutputPath)->getBuffer().trim());
  if (!Ending)
    return Ending.takeError();
  if (Ending->HasTimedOut)
    return createStringError(
        "the command of --check did not end in time; see --timeout");
  if (is_contained({W_EXITCODE(126, 0), W_EXITCODE(127, 0)}, Ending->Status))
    return createStringError("cannot run the command of --check: " + Said);
  return Ending->Status ? "--check failed" + (Said.empty() ? "" : ": " + Said)
                        : "";
}

Expected<std::string> JudgeTy::judge(const JobTy &Job, const RunFilesTy &Files,
                                     const JournalTy &Journal,
                                     SupervisorTy &Supervisor, double Timeout,
                                     bool IsCured) const {
  const std::string ReferencePath = Journal.getPath("reference.stdout");
  for (const std::string &Path : {Job.OutputPath, Job.ErrorPath,
                                  Compare ? ReferencePath : Job.OutputPath})
    if (access(Path.c_str(), R_OK))
      return fileError("read", Path, errnoAsErrorCode());
  const auto Output = readFile(Job.OutputPath),
             Errors = readFile(Job.ErrorPath);
  auto Matches = [&](const Regex &Pattern) {
    return matchesAnyLine(Pattern, Output->getBuffer()) ||
           matchesAnyLine(Pattern, Errors->getBuffer());
  };
  if (Fail && Matches(*Fail))
    return "the output matches --fail-pattern";
  if (Pass && !Matches(*Pass))
    return "the output does not match --pass-pattern";
  if (Compare && !IsCured) {
    // Tasks that may run in any order round a sum differently, and a wait fixes
    // their order without being missing. The allowance is that of single
    // precision, or of double where a race was seen, whose effect may be as
    // small.
    constexpr double DoubleRounding = 1e-12;
    RulesTy Rules = getRules();
    Rules.IsFromElsewhere = false;
    Rules.LeastRatio = hasRace(Journal) ? DoubleRounding : Rules.LeastRatio;
    const auto First = readFile(ReferencePath);
    const DifferenceTy Difference =
        expectText(First->getBuffer(), std::nullopt, Rules)
            ->compare(Output->getBuffer(), /*HasSeveralWriters=*/false);
    if (!Difference.Failure.empty())
      return Disagreement + Difference.Failure;
    if (Error Err = noteHarmless(Difference, Journal))
      return std::move(Err);
  }
  constexpr double DefaultLimit = 600;
  if (!Check.empty())
    return runCheck(Job, Files, Supervisor,
                    Timeout > 0 ? Timeout : DefaultLimit);
  return "";
}

} // namespace ompsync
