//===- Reference.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Comparing all the outputs of a run, and saying how.
//
//===----------------------------------------------------------------------===//

#include "Tool/Bisect/Reference.h"
#include "Tool/Bisect/UserFiles.h"
#include "Tool/Common/Console.h"
#include "Tool/Common/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

namespace ompsync {

static std::string dropDigits(StringRef Path) {
  std::string Name = sys::path::filename(Path).str();
  erase_if(Name, isDigit);
  return Name;
}

/// A file's name may hold a date or a process id, so the only one that differs
/// in its digits alone stands for it.
static std::optional<std::string>
findOutput(const KeptRunTy &Run, StringRef Name, bool MayBeRenamed) {
  if (Name.empty())
    return Run.Stem + ".stdout";
  std::string Path = joinPath(Run.Stem + ".files", Name);
  if (sys::fs::exists(Path))
    return Path;
  if (!MayBeRenamed)
    return std::nullopt;
  WordsTy Alike = listFolder(sys::path::parent_path(Path));
  erase_if(Alike, [&](StringRef Other) {
    return dropDigits(Other) != dropDigits(Name);
  });
  return Alike.size() == 1 ? std::optional(Alike.front()) : std::nullopt;
}

static std::string spellOutput(StringRef Name) {
  return Name.empty() ? "stdout" : quote(getOriginalName(Name));
}

void ReferenceTy::add(const std::string &Name, std::optional<StringRef> Text,
                      const HostRunsTy &Runs, const RulesTy &Rules) {
  OutputTy &Output = Outputs.emplace_back();
  Output.Name = Name;
  auto Read = [&](const KeptRunTy &Run) -> std::optional<StringRef> {
    const std::optional<std::string> Path =
        findOutput(Run, Name, Output.IsRenamed);
    if (!Path)
      return std::nullopt;
    return Buffers.emplace_back(readFile(*Path))->getBuffer();
  };
  // Each such file takes a look at all the others.
  constexpr unsigned MaxRenamed = 64;
  Output.IsRenamed =
      !findOutput(Runs.Skewed.value_or(Runs.Varied), Name, false) &&
      ++NumRenamed <= MaxRenamed;
  SamplesTy Samples{Read(Runs.Plain).value_or(""), "",
                    Runs.Skewed ? Read(*Runs.Skewed) : std::nullopt};
  const std::optional<StringRef> Varied = Read(Runs.Varied);
  Samples.Varied = Varied.value_or(Samples.Plain);
  Output.IsText = Text || isText(Samples.Plain);
  if (Runs.Skewed ? Samples.Skewed : Varied)
    Output.Expectation =
        Output.IsText ? expectText(Text.value_or(Samples.Plain), Samples, Rules)
                      : expectData(Samples, Rules);
  IsAmbiguous |=
      Output.Expectation && Output.Expectation->Variation.IsAmbiguous;
}

ReferenceTy::ReferenceTy(std::optional<StringRef> Text,
                         const std::optional<HostRunsTy> &Runs,
                         const RulesTy &Rules, bool ComparesFiles)
    : IsFromHost(!Text), HasSkewedRun(Runs && Runs->Skewed) {
  if (!Runs) {
    Outputs.emplace_back().Expectation =
        expectText(Text.value_or(""), std::nullopt, Rules);
    return;
  }
  add("", Text, *Runs, Rules);
  if (Text)
    return;
  Ending = Runs->Plain.Ending;
  IsAmbiguous |= !Runs->Skewed && Runs->Varied.Ending != Ending;
  if (!ComparesFiles)
    return;
  const std::string Top = Runs->Plain.Stem + ".files";
  WordsTy Paths = listFolder(Top);
  for (size_t Next = 0; Next < Paths.size(); ++Next)
    if (sys::fs::is_directory(Paths[Next]))
      append_range(Paths, listFolder(Paths[Next]));
    else
      add(Paths[Next].substr(Top.size() + 1), std::nullopt, *Runs, Rules);
}

bool ReferenceTy::isRounded() const {
  return any_of(Outputs, [](const OutputTy &Output) {
    return Output.Expectation && !Output.Expectation->Variation.Rounded.empty();
  });
}

DifferenceTy ReferenceTy::compare(const KeptRunTy &Run,
                                  bool HasSeveralWriters) const {
  auto Fail = [](const Twine &Why) { return DifferenceTy{Why.str(), "", ""}; };
  if (Run.Ending != Ending)
    return Fail(Ending.empty()
                    ? Run.Ending
                    : (Run.Ending.empty() ? "exit status 0" : Run.Ending) +
                          ", for the reference's " + Ending);
  DifferenceTy All;
  for (const OutputTy &Output : Outputs) {
    if (!Output.Expectation)
      continue;
    const std::string Name = spellOutput(Output.Name);
    const std::optional<std::string> Path =
        findOutput(Run, Output.Name, Output.IsRenamed);
    if (!Path)
      return Fail(Name + " is not written, as it is by the reference");
    const DifferenceTy One = Output.Expectation->compare(
        readFile(*Path)->getBuffer(), HasSeveralWriters);
    if (!One.Failure.empty())
      return Fail((Output.Name.empty()
                       ? Mismatch
                       : Name + " differs from the reference: ") +
                  One.Failure);
    for (const auto Kind : {&DifferenceTy::Rounding, &DifferenceTy::Varying})
      if ((All.*Kind).empty() && !(One.*Kind).empty())
        All.*Kind = One.*Kind + (Output.Name.empty() ? "" : " in " + Name);
  }
  return All;
}

/// Returns the first few of \p Items, each after \p Start.
static std::string listFew(ArrayRef<std::string> Items, StringRef Start) {
  constexpr size_t MaxShown = 6;
  std::string Text;
  for (const std::string &Item : Items.take_front(MaxShown))
    Text += (Start + Item + "\n").str();
  if (Items.size() > MaxShown)
    Text += formatv("{0}and {1} more\n", Start, Items.size() - MaxShown);
  return Text;
}

std::string ReferenceTy::describe() const {
  WordsTy Compared, Free, Rounded, LeftOut;
  size_t NumParts = 0, NumFree = 0;
  for (const OutputTy &Output : Outputs) {
    const std::string Name = spellOutput(Output.Name);
    if (!Output.Expectation) {
      LeftOut.push_back(Name + ", whose name or size varies");
      continue;
    }
    const VariationTy &Variation = Output.Expectation->Variation;
    NumParts += Variation.NumParts, NumFree += Variation.NumFree;
    Compared.push_back(
        Name + (Output.IsText ? ": its words, and " : ": ") +
        (Variation.NumFree
             ? std::to_string(Variation.NumParts - Variation.NumFree) + " of "
             : "") +
        countOf(Variation.NumParts, Output.IsText ? "number" : "byte"));
    for (const auto &[From, To] :
         {std::pair(&Variation.Free, &Free), {&Variation.Rounded, &Rounded}})
      for (const std::string &Item : *From)
        To->push_back(Output.Name.empty()
                          ? Item
                          : formatv("{0} in {1}", Item, Name).str());
  }
  return (IsFromHost ? "The reference is a run with offload disabled.\n"
                       "  compared   its " +
                           (Ending.empty() ? "exit status 0" : Ending) + "\n"
                     : "The reference is a saved output.\n") +
         listFew(Compared, "  compared   ") + listFew(Free, "  may vary   ") +
         listFew(Rounded, "  may round  ") + listFew(LeftOut, "  left out   ") +
         (NumFree && NumFree == NumParts
              ? "Each number varies on the host too, so none is compared.\n"
              : "");
}

} // namespace ompsync
