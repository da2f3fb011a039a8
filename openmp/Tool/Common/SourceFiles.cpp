//===- SourceFiles.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Finds the source files that a run's places name.
//
//===----------------------------------------------------------------------===//

#include "Tool/Common/SourceFiles.h"
#include "Tool/Common/Binary.h"
#include "Tool/Common/Console.h"
#include "Tool/Common/Files.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace ompsync {

static std::string resolve(StringRef Path) {
  SmallString<128> Real;
  if (sys::fs::real_path(Path, Real)) {
    Real = Path;
    sys::path::remove_dots(Real, /*remove_dot_dot=*/true);
  }
  return Real.str().str();
}

SourceFilesTy::SourceFilesTy(ArrayRef<rt::SiteRecordTy> Sites,
                             const WordsTy &Command) {
  auto Add = [&](StringRef Path) {
    if (!Path.empty() && !is_contained(Modules, resolve(Path)))
      Modules.push_back(resolve(Path));
  };
  StringSet<> Seen;
  for (const rt::SiteRecordTy &Site : Sites)
    if (Seen.insert(Site.Module).second)
      Add(Site.Module);
  // The host's statements may be in a program whose libraries have the sites.
  for (const std::string &Word : Command)
    if (sys::fs::can_execute(Word) && hasLineTables(Word))
      Add(Word);
  if (Modules.empty())
    Modules.push_back(Command.empty() ? "a.out" : Command.front());
}

const WordsTy &SourceFilesTy::find(const rt::FrameTy &Frame) {
  const auto [Place, IsNew] = Found.try_emplace({Frame.File, Frame.Line});
  WordsTy &Paths = Place->second;
  if (IsNew)
    for (const std::string &Path : findSources(Frame.File, Frame.Line, Modules))
      Paths.push_back(resolve(Path));
  return Paths;
}

std::string SourceFilesTy::whyOutdated(StringRef Path, StringRef Text) const {
  auto GetTime = [](StringRef File) {
    sys::fs::file_status Status;
    (void)sys::fs::status(File, Status);
    return Status.getLastModificationTime();
  };
  std::vector<std::pair<StringRef, UseOfSourceTy>> Users;
  for (const std::string &Module : Modules)
    if (const UseOfSourceTy Use = findUseOfSource(Module, Path, Text);
        Use != UseOfSourceTy::None)
      Users.emplace_back(Module, Use);
  if (Users.empty())
    Users.emplace_back(getProgram(), UseOfSourceTy::Same);
  for (const auto &[Module, Use] : Users) {
    const std::string Name = quote(sys::path::filename(Module));
    if (GetTime(Path) > GetTime(Module))
      return "is newer than " + Name;
    if (Use == UseOfSourceTy::Other)
      return "is not the text that " + Name + " was built from";
  }
  return "";
}

std::optional<std::string> makeRelative(StringRef Path) {
  std::string Here = resolve(".");
  if (Here != "/")
    Here += '/';
  if (Path.consume_front(Here) ||
      (!Path.starts_with("/") && !Path.starts_with("../")))
    return Path.str();
  return std::nullopt;
}

} // namespace ompsync
