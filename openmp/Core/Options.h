//===- Options.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Reading the settings of the mode.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CORE_OPTIONS_H
#define OMPSYNC_CORE_OPTIONS_H

#include "Formats/CureList.h"
#include "Support/Environment.h"

#include <optional>
#include <string>

namespace llvm::omp::target::force_sync {

constexpr char ModeVariable[] = "LIBOMPTARGET_FORCE_SYNCHRONIZE";

/// What can be waited for, as bits of a set.
enum WaitKindTy : uint8_t { WaitKernel = 1, WaitCopy = 2, WaitNowait = 4 };
StringRef getName(WaitKindTy Kind);

enum class OptionIdTy : uint8_t {
#define OPTION(Id, ...) Id,
#include "Core/Options.def"
};

struct OptionInfoTy {
  OptionIdTy Id;
  const char *Variable, *Flag, *Value, *Accepted, *Help;
};

inline constexpr OptionInfoTy OptionTable[] = {
#define OPTION(Id, ...) {OptionIdTy::Id, __VA_ARGS__},
#include "Core/Options.def"
};

constexpr const char *getVariable(OptionIdTy Id) {
  return OptionTable[static_cast<size_t>(Id)].Variable;
}

struct OptionsTy {
  static constexpr uint32_t MaxDelayMs = 3600000;

  unsigned Kinds = WaitKernel | WaitCopy | WaitNowait;
  /// Absent when every site is selected.
  std::optional<SiteListTy> Sites;
  uint32_t DelayMs = 0;
  uint32_t Seed = 0;
  double TimeoutSeconds = 60;
  bool Signals = true;
  std::string LogPattern;
  CureListTy Mirror, Zero, Serial, OnHost;

#define SETTING(Field, Type, Default, Variable) Type Field = Default;
#include "Core/Options.def"

  bool hasCures() const {
    return !Mirror.isEmpty() || !Zero.isEmpty() || !Serial.isEmpty() ||
           !OnHost.isEmpty();
  }

  /// Sets one option. On failure nothing changes, and the error names the value
  /// and the accepted forms.
  Error set(const OptionInfoTy &Option, StringRef Value);

  /// Reads the environment, and warns of each value that it has to ignore.
  static OptionsTy fromEnvironment(EnvironmentTy Environment);
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CORE_OPTIONS_H
