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

#include "llvm/ADT/StringExtras.h"
#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Object/OffloadBinary.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"

#include <set>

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

static void forEachUnit(StringRef Module,
                        function_ref<void(DWARFUnit &)> Visit) {
  auto File =
      expectedToStdOptional(object::ObjectFile::createObjectFile(Module));
  if (!File)
    return;
  const auto Context = DWARFContext::create(
      *File->getBinary(), DWARFContext::ProcessDebugRelocations::Ignore,
      nullptr, "", consumeError, consumeError);
  for (const auto &Unit : Context->compile_units())
    Visit(*Unit);
}

/// The folders in which the units of \p Module were compiled.
static const std::set<std::string> &readCompilationFolders(StringRef Module) {
  static StringMap<std::set<std::string>> Known;
  const auto [Place, IsNew] = Known.try_emplace(Module);
  std::set<std::string> &Folders = Place->second;
  if (IsNew)
    forEachUnit(Module, [&](DWARFUnit &Unit) {
      Folders.emplace(StringRef(Unit.getCompilationDir()));
    });
  return Folders;
}

UseOfSourceTy findUseOfSource(StringRef Module, StringRef Path,
                              StringRef Text) {
  using KindTy = DILineInfoSpecifier::FileLineInfoKind;
  const MD5::MD5Result Checksum = MD5::hash(arrayRefFromStringRef(Text));
  UseOfSourceTy Use = UseOfSourceTy::None;
  forEachUnit(Module, [&](DWARFUnit &Unit) {
    DWARFContext &Context = Unit.getContext();
    std::optional<uint64_t> Offset =
        dwarf::toSectionOffset(Unit.getUnitDIE().find(dwarf::DW_AT_stmt_list));
    const DWARFObject &Object = Context.getDWARFObj();
    DWARFDebugLine::Prologue Table;
    if (!Offset || errorToBool(Table.parse(
                       {Object, Object.getLineSection(),
                        Context.isLittleEndian(), Unit.getAddressByteSize()},
                       &*Offset, consumeError, Context, &Unit)))
      return;
    for (const auto [Index, Entry] : enumerate(Table.FileNames))
      if (std::string Name;
          Table.getFileNameByIndex(Index + (Table.getVersion() < 5),
                                   Unit.getCompilationDir(),
                                   KindTy::AbsoluteFilePath, Name) &&
          sys::path::filename(Name) == sys::path::filename(Path) &&
          sys::fs::equivalent(Name, Path))
        Use = std::max(Use,
                       Table.ContentTypes.HasMD5 && Entry.Checksum != Checksum
                           ? UseOfSourceTy::Other
                           : UseOfSourceTy::Same);
  });
  return Use;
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

WordsTy findSources(StringRef File, unsigned Line,
                    ArrayRef<std::string> Modules) {
  if (sys::path::is_absolute(File))
    return {File.str()};
  WordsTy Folders, Guesses{"."};
  for (const std::string &Module : Modules) {
    append_range(Folders, readCompilationFolders(Module));
    Guesses.emplace_back(sys::path::parent_path(Module));
  }
  WordsTy Paths = findInFolders(File, Folders);
  if (Paths.empty())
    Paths = findInFolders(File, Guesses);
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
