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

#include <cmath>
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
    cl::desc("A run also fails if its stdout differs from that of a run with "
             "offload disabled, or from the file"));
static cl::opt<std::string> IgnoreLines(
    "ignore-lines", cl::sub(BisectCommand), cl::value_desc("regex"),
    cl::desc(
        "In a comparison, leave out the lines that match, such as timings"));

static cl::opt<double> Tolerance(
    "tolerance", cl::sub(BisectCommand), cl::value_desc("ratio"),
    cl::desc("In a comparison, let numbers differ by this much of their size"));

bool JudgeTy::wantsHostRuns() { return ReferenceSource == "host"; }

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
  if (HasReference && !wantsHostRuns())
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

Error JudgeTy::storeExpected(const JournalTy &Journal) const {
  return ExpectedText ? writeFile(Journal.getPath(ExpectedName), *ExpectedText)
                      : Error::success();
}

std::string JudgeTy::getTolerance() {
  return formatv("{0:e}", Tolerance.getValue());
}

static constexpr double SingleRounding = 1e-6;

/// Tasks that may run in any order round a sum differently, and a wait fixes
/// their order without being missing. The allowance is that of single
/// precision, or of double where a race was seen, whose effect may be as small.
static double chooseTolerance(const JournalTy &Journal) {
  if (Tolerance.getNumOccurrences())
    return Tolerance;
  return hasRace(Journal) ? 1e-12 : SingleRounding;
}

static std::optional<double> takeNumber(const char *&Text) {
  if (!isDigit(Text[*Text == '-' || *Text == '+']))
    return std::nullopt;
  char *End;
  const double Number = strtod(Text, &End);
  // Unless the user says so, a whole number is a count, which is not rounded.
  if (!Tolerance.getNumOccurrences() &&
      !StringRef(Text, End - Text).contains('.'))
    return std::nullopt;
  Text = End;
  return Number;
}

static bool areAlike(const std::string &One, const std::string &Other,
                     double Ratio) {
  const char *A = One.c_str(), *B = Other.c_str();
  while (Ratio > 0 && (*A || *B)) {
    const std::optional<double> X = takeNumber(A), Y = takeNumber(B);
    if (X && Y ? !(std::abs(*X - *Y) <=
                   Ratio * std::min(std::abs(*X), std::abs(*Y)))
               : X || Y || *A++ != *B++)
      return One == Other;
  }
  return Ratio > 0 || One == Other;
}

static bool matchesAnyLine(const Regex &Pattern, StringRef Text) {
  return any_of(split(Text, '\n'), [&](StringRef Line) {
    return Pattern.match(Line.rtrim('\r'));
  });
}

std::string JudgeTy::findDifference(StringRef Output, StringRef Reference,
                                    double Ratio) const {
  auto TakeLine = [&](StringRef &Text) -> std::optional<StringRef> {
    while (!Text.empty()) {
      StringRef Line;
      std::tie(Line, Text) = Text.split('\n');
      // A saved output may have been through another system's editor.
      if (ExpectedText)
        Line = Line.rtrim();
      if (!Ignore || !Ignore->match(Line))
        return Line;
    }
    return std::nullopt;
  };
  if (ExpectedText)
    Output = Output.rtrim(), Reference = Reference.rtrim();
  auto Describe = [](std::optional<StringRef> Line) {
    return Line ? "'" + rt::printable(*Line) + "'" : "nothing";
  };
  while (!Output.empty() || !Reference.empty())
    if (const auto Line = TakeLine(Output), Wanted = TakeLine(Reference);
        Line != Wanted &&
        !(Line && Wanted && areAlike(Line->str(), Wanted->str(), Ratio)))
      return Describe(Line) + " for " + Describe(Wanted);
  return "";
}

std::string JudgeTy::compareWithExpected(const JobTy &Job,
                                         const JournalTy &Journal) const {
  // A device rounds in other ways than the host does, whatever was seen.
  return findDifference(readFile(Job.OutputPath)->getBuffer(),
                        readFile(Journal.getPath(ExpectedName))->getBuffer(),
                        Tolerance.getNumOccurrences() ? Tolerance
                                                      : SingleRounding);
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
  for (const std::string &Path : {Job.OutputPath, Job.ErrorPath, ReferencePath})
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
  if (const std::string Difference = ReferenceSource.getNumOccurrences()
                                         ? compareWithExpected(Job, Journal)
                                         : "";
      !Difference.empty())
    return "the output differs from the reference: " + Difference;
  if (Compare && !IsCured) {
    const auto Reference = readFile(ReferencePath);
    auto Differ = [&](double Ratio) {
      return findDifference(Output->getBuffer(), Reference->getBuffer(), Ratio);
    };
    if (const std::string Difference = Differ(chooseTolerance(Journal));
        !Difference.empty())
      return Disagreement + Difference;
    if (const std::string Rounding =
            Tolerance.getNumOccurrences() ? "" : Differ(0);
        !Rounding.empty())
      if (Error Err = writeFile(Journal.getPath(RoundingName), Rounding))
        return std::move(Err);
  }
  constexpr double DefaultLimit = 600;
  if (!Check.empty())
    return runCheck(Job, Files, Supervisor,
                    Timeout > 0 ? Timeout : DefaultLimit);
  return "";
}

} // namespace ompsync
