//===- Binary.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Reading the user's programs and libraries.
//
//===----------------------------------------------------------------------===//

#include "Tool/Common/Binary.h"
#include "Tool/Common/Files.h"

#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Object/OffloadBinary.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"

namespace ompsync {

std::vector<ImageTy> readImages(StringRef Path) {
  const std::unique_ptr<MemoryBuffer> Buffer = readFile(Path);
  SmallVector<object::OffloadFile> Files;
  consumeError(object::extractOffloadBinaries(*Buffer, Files));
  std::vector<ImageTy> Images;
  for (const object::OffloadFile &File : Files) {
    const object::OffloadBinary &Image = *File.getBinary();
    Images.push_back({Image.getTriple().str(), Image.getArch().str(),
                      Image.getImage().str()});
  }
  return Images;
}

bool exportsSymbol(StringRef Library, StringRef Name) {
  auto File =
      expectedToStdOptional(object::ObjectFile::createObjectFile(Library));
  const auto *ELF =
      File ? dyn_cast<object::ELFObjectFileBase>(File->getBinary()) : nullptr;
  return ELF &&
         any_of(
             ELF->getDynamicSymbolIterators(),
             [&](const object::ELFSymbolRef &Symbol) {
               return expectedToStdOptional(Symbol.getName()) == Name &&
                      !(expectedToStdOptional(Symbol.getFlags()).value_or(0) &
                        object::SymbolRef::SF_Undefined);
             });
}

/// The folder in which each unit of \p Module was compiled.
static WordsTy readCompilationFolders(StringRef Module) {
  auto File =
      expectedToStdOptional(object::ObjectFile::createObjectFile(Module));
  if (!File)
    return {};
  const auto Context = DWARFContext::create(
      *File->getBinary(), DWARFContext::ProcessDebugRelocations::Ignore,
      nullptr, "", consumeError, consumeError);
  WordsTy Folders;
  for (const auto &Unit : Context->compile_units())
    Folders.push_back(StringRef(Unit->getCompilationDir()).str());
  return Folders;
}

bool hasLineTables(StringRef Path) {
  return !readCompilationFolders(Path).empty();
}

static WordsTy findInFolders(StringRef File, const WordsTy &Folders) {
  WordsTy Paths;
  for (const std::string &Folder : Folders)
    if (SmallString<128> Path;
        !sys::fs::real_path(joinPath(Folder, File), Path) &&
        !is_contained(Paths, Path))
      Paths.emplace_back(Path);
  return Paths;
}

static bool mentionsOpenMP(StringRef Path, unsigned Line) {
  const std::unique_ptr<MemoryBuffer> Source = readFile(Path);
  StringRef Rest = Source->getBuffer();
  for (; Line > 1 && !Rest.empty(); --Line)
    Rest = Rest.split('\n').second;
  return Regex("(^|[^a-z])omp", Regex::IgnoreCase)
      .match(Rest.split('\n').first);
}

WordsTy findSources(StringRef File, unsigned Line, StringRef Module) {
  if (sys::path::is_absolute(File))
    return {File.str()};
  WordsTy Paths = findInFolders(File, readCompilationFolders(Module));
  if (Paths.empty())
    Paths = findInFolders(File, {".", sys::path::parent_path(Module).str()});
  if (Paths.empty())
    return {File.str()};
  WordsTy Fitting;
  copy_if(Paths, std::back_inserter(Fitting),
          [&](StringRef Path) { return mentionsOpenMP(Path, Line); });
  // A macro can hide the directive.
  return Fitting.empty() ? Paths : Fitting;
}

std::string findProgram(StringRef Name) {
  if (Name.empty())
    return "";
  ErrorOr<std::string> Path = sys::findProgramByName(Name);
  return Path && sys::fs::exists(*Path) ? *Path : "";
}

} // namespace ompsync
