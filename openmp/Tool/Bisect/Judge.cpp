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
#include "Tool/Common/Console.h"
#include "Tool/Common/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <sys/wait.h>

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
static cl::opt<std::string> IgnoreLines(
    "ignore-lines", cl::sub(BisectCommand), cl::value_desc("regex"),
    cl::desc(
        "With --compare, leave out the lines that match, such as timings"));

Expected<JudgeTy> JudgeTy::create() {
  if (!IgnoreLines.empty() && !Compare)
    return createStringError("--ignore-lines needs --compare");
  JudgeTy Judge;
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

WordsTy JudgeTy::getOptions() {
  return {FailPattern, PassPattern, Check, Compare ? "compare" : "",
          IgnoreLines};
}

static bool matchesAnyLine(const Regex &Pattern, StringRef Text) {
  return any_of(split(Text, '\n'), [&](StringRef Line) {
    return Pattern.match(Line.rtrim('\r'));
  });
}

bool JudgeTy::differs(StringRef Output, StringRef Reference) const {
  auto TakeLine = [&](StringRef &Text) -> std::optional<StringRef> {
    while (!Text.empty()) {
      StringRef Line;
      std::tie(Line, Text) = Text.split('\n');
      if (!Ignore || !Ignore->match(Line))
        return Line;
    }
    return std::nullopt;
  };
  while (!Output.empty() || !Reference.empty())
    if (TakeLine(Output) != TakeLine(Reference))
      return true;
  return false;
}

static Expected<std::string> runCheck(const JobTy &Judged,
                                      SupervisorTy &Supervisor) {
  JobTy Job;
  Job.Command = {"/bin/sh", "-c", Check};
  Job.InputPath = Judged.OutputPath;
  Job.OutputPath = Job.ErrorPath = Judged.OutputPath + ".check";
  Expected<EndingTy> Ending = Supervisor.run(Job, [](double) { return false; });
  const std::string Said =
      rt::printable(readFile(Job.OutputPath)->getBuffer().trim());
  (void)sys::fs::remove(Job.OutputPath);
  if (!Ending)
    return Ending.takeError();
  if (is_contained({W_EXITCODE(126, 0), W_EXITCODE(127, 0)}, Ending->Status))
    return createStringError("cannot run the command of --check: " + Said);
  return Ending->Status ? "--check failed" + (Said.empty() ? "" : ": " + Said)
                        : "";
}

Expected<std::string> JudgeTy::judge(const JobTy &Job,
                                     const std::string &ReferencePath,
                                     SupervisorTy &Supervisor) const {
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
  if (Compare &&
      differs(Output->getBuffer(), readFile(ReferencePath)->getBuffer()))
    return "the output differs from the first synchronized run's";
  if (!Check.empty())
    return runCheck(Job, Supervisor);
  return "";
}

} // namespace ompsync
