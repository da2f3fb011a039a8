//===- Properties.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What must hold of each parser for any input.
//
//===----------------------------------------------------------------------===//

#include "Properties.h"
#include "Core/CompilerNames.h"
#include "Core/Options.h"
#include "Support/Text.h"

#include "llvm/Support/JSON.h"

using namespace llvm;
using namespace llvm::omp::target::force_sync;

static bool isSafeToShow(StringRef Text) {
  return json::isUTF8(Text) &&
         none_of(Text, [](unsigned char C) { return C < 0x20 || C == 0x7F; });
}

/// Any text parses into parts of itself, and any path survives a round trip.
static bool holdsForLocation(StringRef Input) {
  const LocationTy Any = parseSourceLocation(Input);
  if (!Input.contains(Any.File) || !Input.contains(Any.Function) ||
      !Input.contains(parseVariableName(Input)))
    return false;
  const std::string Text = (";" + Input + ";step;12;3;;").str();
  const LocationTy Parsed = parseSourceLocation(Text);
  return Input.empty() || (Parsed.File == Input && Parsed.Function == "step" &&
                           Parsed.Line == 12 && Parsed.Column == 3);
}

static bool holdsForKernelName(StringRef Input) {
  const std::string Prefixed = ("__omp_offloading_" + Input).str();
  if (std::optional<KernelNameTy> Any = parseKernelName(Prefixed);
      Any && (Any->Function.empty() || !Input.contains(Any->Function)))
    return false;
  const std::string Name =
      ("__omp_offloading_fe00_1a2b_" + Input + "_l77").str();
  const std::optional<KernelNameTy> Parsed = parseKernelName(Name);
  return Input.empty() ||
         (Parsed && Parsed->Function == Input && Parsed->Line == 77);
}

/// A value is either within its range, or refused in safe words with no effect.
static bool holdsForOptions(StringRef Input) {
  auto GetFields = [](const OptionsTy &O) {
    return std::tuple(O.Kinds, O.Sites.has_value(), O.DelayMs, O.Seed,
                      O.TimeoutSeconds, O.Signals, O.LogPattern);
  };
  return Input.trim().starts_with("@") ||
         all_of(OptionTable, [&](const OptionInfoTy &Option) {
           OptionsTy Options;
           if (Error Err = Options.set(Option, Input))
             return isSafeToShow(toString(std::move(Err))) &&
                    GetFields(Options) == GetFields(OptionsTy());
           return Options.Kinds >= 1 && Options.Kinds <= 7 &&
                  Options.DelayMs <= OptionsTy::MaxDelayMs &&
                  Options.TimeoutSeconds >= 0;
         });
}

/// Any text is a list or a safe error, and any site can be selected exactly.
static bool holdsForSiteList(StringRef Input) {
  if (auto Any = SiteListTy::fromFileText(Input, "list");
      !Any && !isSafeToShow(toString(Any.takeError())))
    return false;
  const LocationTy Site{Input, "", 5, 1};
  SiteListTy Exact = cantFail(SiteListTy::fromFileText(
      SiteListTy::getExactSelector(Site) + "\r\n", "list"));
  const std::string Longer = ("more/" + Input).str();
  return Exact.match(Site) && !Exact.match({Longer, "", 5, 1});
}

static bool holdsForText(StringRef Input) {
  return isSafeToShow(printable(Input, 20)) && isSafeToShow(printable(Input));
}

ArrayRef<PropertyTy> getProperties() {
  static constexpr PropertyTy Properties[] = {
      {"location", holdsForLocation},
      {"kernel-name", holdsForKernelName},
      {"options", holdsForOptions},
      {"site-list", holdsForSiteList},
      {"text", holdsForText}};
  return Properties;
}
