//===- Options.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Reading the settings of the mode.
//
//===----------------------------------------------------------------------===//

#include "Core/Options.h"
#include "Formats/CensusFolder.h"
#include "Formats/Log.h"
#include "Formats/ReplayChoice.h"
#include "Support/Assert.h"
#include "Support/Boolean.h"
#include "Support/Text.h"

#include "llvm/ADT/StringExtras.h"

namespace llvm::omp::target::force_sync {

StringRef getName(WaitKindTy Kind) {
  if (Kind == WaitKernel)
    return "kernel";
  return Kind == WaitCopy ? "copy" : "nowait";
}

static std::optional<unsigned> parseKinds(StringRef Text) {
  unsigned Kinds = 0;
  for (StringRef Word : split(Text, ',')) {
    Word = Word.trim();
    unsigned Match = 0;
    for (WaitKindTy Kind : {WaitKernel, WaitCopy, WaitNowait})
      if (Word.equals_insensitive(getName(Kind)))
        Match = Kind;
    if (!Match && !Word.empty())
      return std::nullopt;
    Kinds |= Match;
  }
  return Kinds ? std::optional(Kinds) : std::nullopt;
}

static std::optional<uint32_t> parseNumber(StringRef Text, uint32_t Max) {
  uint32_t Number;
  if (Text.getAsInteger(10, Number) || Number > Max)
    return std::nullopt;
  return Number;
}

static std::optional<double> parseSeconds(StringRef Text) {
  double Seconds;
  if (Text.size() > 32 ||
      Text.find_first_not_of("0123456789.") != StringRef::npos ||
      Text.getAsDouble(Seconds))
    return std::nullopt;
  return Seconds;
}

Error OptionsTy::set(const OptionInfoTy &Option, StringRef Value) {
  auto Reject = [&](const Twine &Reason) {
    return createStringError("'" + printable(Value) + "': " + Reason +
                             "expected " + Option.Accepted);
  };
  auto Assign = [&](auto &Field, auto Parsed) -> Error {
    if (!Parsed)
      return Reject("");
    Field = *Parsed;
    return Error::success();
  };
  StringRef Text = Value.trim();
  auto AssignCure = [&](CureListTy &Field, CureListTy::FormTy Form) -> Error {
    if (Error Err = CureListTy::fromSetting(Text, Form).moveInto(Field))
      return Reject(toString(std::move(Err)) + "; ");
    return Error::success();
  };
  switch (Option.Id) {
  case OptionIdTy::Mirror:
    return AssignCure(Mirror, CureListTy::FormTy::Directions);
  case OptionIdTy::Zero:
    return AssignCure(Zero, CureListTy::FormTy::Variables);
  case OptionIdTy::Serial:
    return AssignCure(Serial, CureListTy::FormTy::Kernels);
  case OptionIdTy::OnHost:
    return AssignCure(OnHost, CureListTy::FormTy::Kernels);
  case OptionIdTy::Kinds:
    return Assign(Kinds, parseKinds(Text));
  case OptionIdTy::Sites: {
    Expected<SiteListTy> Filter = SiteListTy::fromSetting(Text);
    if (!Filter)
      return Reject(toString(Filter.takeError()) + "; ");
    Sites = std::move(*Filter);
    return Error::success();
  }
  case OptionIdTy::Delay:
    return Assign(DelayMs, parseNumber(Text, MaxDelayMs));
  case OptionIdTy::Seed:
    return Assign(Seed, parseNumber(Text, UINT32_MAX));
  case OptionIdTy::Timeout:
    return Assign(TimeoutSeconds, parseSeconds(Text));
  case OptionIdTy::Signals:
    return Assign(Signals, parseBool(Text));
  case OptionIdTy::Log:
    if (!expandLogPattern(Value, 0, "", 0))
      return Reject("");
    LogPattern = Value;
    return Error::success();
  }
  llvm_unreachable("unknown option");
}

static void readSetting(std::string &Field, StringRef Value) { Field = Value; }
static void readSetting(bool &Field, StringRef Value) {
  Field = parseBool(Value).value_or(Field);
}

OptionsTy OptionsTy::fromEnvironment(EnvironmentTy Environment) {
  OptionsTy Options;
#define SETTING(Field, Type, Default, Variable)                                \
  readSetting(Options.Field, Environment(Variable));
#include "Core/Options.def"
  for (const OptionInfoTy &Option : OptionTable) {
    const char *Value = Environment(Option.Variable);
    if (!Value || !*Value)
      continue;
    if (Error Err = Options.set(Option, Value))
      warn(Twine("ignoring ") + Option.Variable + "=" +
           toString(std::move(Err)));
  }
  // A cure would race with a kernel that is still running.
  if (const unsigned AllKinds = OptionsTy().Kinds;
      Options.hasCures() && (Options.Sites || Options.Kinds != AllKinds)) {
    warn("a cure needs everything waited for, so the choice of sites and kinds "
         "is ignored");
    Options.Sites.reset();
    Options.Kinds = AllKinds;
  }
  if (Options.Sites && Options.Sites->isBlank())
    warn(Twine("the list in ") + getVariable(OptionIdTy::Sites) +
         " is empty, so nothing is waited for; write none if that is meant");
  return Options;
}

} // namespace llvm::omp::target::force_sync
