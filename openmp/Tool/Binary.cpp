//===- Binary.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Reading the user's programs and libraries.
//
//===----------------------------------------------------------------------===//

#include "Tool/Binary.h"
#include "Tool/Files.h"

#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Object/OffloadBinary.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

namespace ompsync {

std::vector<ImageTy> readImages(StringRef Path) {
  const std::unique_ptr<MemoryBuffer> Buffer = readFile(Path);
  SmallVector<object::OffloadFile> Files;
  consumeError(object::extractOffloadBinaries(*Buffer, Files));
  std::vector<ImageTy> Images;
  for (const object::OffloadFile &File : Files) {
    const object::OffloadBinary &Image = *File.getBinary();
    Images.push_back({Image.getTriple().str(), Image.getArch().str(),
                      Image.getData().take_front(Image.getSize()).str()});
  }
  return Images;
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

std::string findSource(StringRef File, StringRef Module) {
  if (sys::path::is_absolute(File))
    return File.str();
  WordsTy Folders = readCompilationFolders(Module);
  Folders.insert(Folders.end(), {".", sys::path::parent_path(Module).str()});
  for (const std::string &Folder : Folders)
    if (SmallString<128> Path;
        !sys::fs::real_path(joinPath(Folder, File), Path))
      return Path.str().str();
  return File.str();
}

std::string findProgram(StringRef Name) {
  if (Name.empty())
    return "";
  ErrorOr<std::string> Path = sys::findProgramByName(Name);
  return Path && sys::fs::exists(*Path) ? *Path : "";
}

} // namespace ompsync
