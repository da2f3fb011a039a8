//===- Run.cpp ------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// omp-sync run: a command under the mode, otherwise untouched.
//
//===----------------------------------------------------------------------===//

#include "Tool/Launch/Run.h"
#include "Core/Options.h"
#include "Tool/Common/Console.h"
#include "Tool/Common/Files.h"
#include "Tool/Launch/Foreground.h"
#include "Tool/Launch/InPlay.h"

namespace ompsync {

/// A check runs with everything synchronized, so it takes no choice of waits.
static constexpr bool isOfCheck(rt::OptionIdTy Id) {
  return Id >= rt::OptionIdTy::Timeout;
}

#define OPTION(Id, Variable, Flag, Value, Accepted, Help)                      \
  static cl::opt<std::string> Id##Setting(                                     \
      Flag, cl::sub(RunCommand),                                               \
      cl::sub(isOfCheck(rt::OptionIdTy::Id) ? CheckCommand : RunCommand),      \
      cl::value_desc(Value), cl::desc(Help));
#include "Core/Options.def"

Error addFlags(cl::SubCommand &Command, SettingsTy &Settings) {
  for (const rt::OptionInfoTy &Option : rt::OptionTable) {
    const auto *Flag = static_cast<cl::opt<std::string> *>(
        Command.OptionsMap.lookup(Option.Flag));
    if (!Flag || !Flag->getNumOccurrences())
      continue;
    std::string Value = *Flag;
    if (Error Err = rt::OptionsTy().set(Option, Value))
      return createStringError(Twine("--") + Option.Flag + "=" +
                               toString(std::move(Err)));
    // A wrapper script may change the folder.
    if (Option.Id != rt::OptionIdTy::Log && StringRef(Value).starts_with("@"))
      Value = "@" + makeAbsolute(Value.substr(1));
    Settings[Option.Variable] = Value;
  }
  return Error::success();
}

Expected<int> runMain(const WordsTy &Command) {
  if (Command.empty())
    return createStringError("no command to run; try `omp-sync run -- ./app`");
  SettingsTy Settings;
  if (Error Err = addFlags(RunCommand, Settings))
    return std::move(Err);
  Expected<ForegroundRunTy> Run = runInForeground(Command, Settings);
  if (!Run)
    return Run.takeError();
  if (std::optional<std::string> Reason = whyNotInPlay(Run->Census);
      Reason && Run->Census.Report.empty())
    printWarning("nothing was synchronized, for " + *Reason);
  return Run->passOn();
}

} // namespace ompsync
