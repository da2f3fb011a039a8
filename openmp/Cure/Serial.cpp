//===- Serial.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// --serial: chosen kernels run on one thread of one team.
//
//===----------------------------------------------------------------------===//

#include "Cure/Serial.h"
#include "Core/OffloadEntries.h"

namespace llvm::omp::target::force_sync {

template <typename Ty>
static Ty readFromImage(StringRef Image, uint64_t Offset) {
  Ty Value = {};
  if (Offset <= Image.size() && sizeof(Ty) <= Image.size() - Offset)
    std::memcpy(&Value, Image.data() + Offset, sizeof(Ty));
  return Value;
}

static constexpr StringLiteral EnvironmentSuffix = "_kernel_environment";
static constexpr uint8_t GenericOrSPMD = 3;

/// Bitcode, which -fopenmp-target-jit leaves, shows only its names in plain. A
/// kernel that clang has described there has a loop.
static void findDescribedKernels(StringRef Bitcode, StringMap<uint8_t> &Modes) {
  for (size_t End; (End = Bitcode.find(EnvironmentSuffix)) != StringRef::npos;
       Bitcode = Bitcode.drop_front(End + EnvironmentSuffix.size()))
    Modes[Bitcode.slice(Bitcode.take_front(End).rfind("__omp_offloading_"),
                        End)] |= GenericOrSPMD;
}

/// An image describes each kernel in a variable, whose third byte is the mode.
static void readModes(StringRef Image, StringMap<uint8_t> &Modes) {
  if (!Image.starts_with(ELFMAG))
    return findDescribedKernels(Image, Modes);
  const auto Header = readFromImage<Elf64_Ehdr>(Image, 0);
  auto GetSection = [&](uint64_t Index) {
    return readFromImage<Elf64_Shdr>(Image, Header.e_shoff +
                                                Index * Header.e_shentsize);
  };
  for (size_t Index = 0; Index < Header.e_shnum; ++Index) {
    const Elf64_Shdr Table = GetSection(Index);
    for (size_t At = 0; Table.sh_type == SHT_SYMTAB && At < Table.sh_size;
         At += sizeof(Elf64_Sym)) {
      const auto Symbol = readFromImage<Elf64_Sym>(Image, Table.sh_offset + At);
      StringRef Name =
          Image.substr(GetSection(Table.sh_link).sh_offset + Symbol.st_name)
              .split('\0')
              .first;
      const Elf64_Shdr Home = GetSection(Symbol.st_shndx);
      if (Name.consume_back(EnvironmentSuffix))
        Modes[Name] |= readFromImage<uint8_t>(
            Image, Home.sh_offset + Symbol.st_value - Home.sh_addr + 2);
    }
  }
}

void SerialCureTy::addModule(const void *Description) {
  if (!isInUse() || hasOnlyHostImages(Description))
    return;
  const auto &Module = *static_cast<const ModuleDescriptionTy *>(Description);
  StringMap<uint8_t> ByName;
  for (const auto &Image : ArrayRef(Module.Images, Module.NumImages))
    readModes(StringRef(Image.Begin, Image.End - Image.Begin), ByName);
  forEachOffloadEntry(Description, [&](const OffloadEntryTy &Entry) {
    const auto Found = ByName.find(Entry.Name);
    Modes[Entry.Address] =
        Found == ByName.end() ? std::nullopt : std::optional(Found->second);
  });
}

/// Such a kernel has no loop, so with fewer threads it would do less.
bool SerialCureTy::coversRangeByGrid(const LaunchRequestTy &Request) const {
  const auto Found = Modes.find(Request.Key);
  if (Found == Modes.end())
    return false;
  // A bare kernel has no mode, and always says how many threads it wants.
  const std::optional<uint8_t> Mode = Found->second;
  return Mode ? *Mode > GenericOrSPMD || *Mode == 0
              : Request.NumTeams > 0 && Request.NumThreads > 0 &&
                    !Request.Arguments.TripCount;
}

bool SerialCureTy::apply(LaunchRequestTy &Request) {
  if (!isInUse())
    return false;
  SiteTy &Site = *Request.Site;
  const auto [Known, IsNew] = Selected.try_emplace(&Site);
  if (IsNew)
    Known->second = List.matchSite(Notes.locate(Site));
  if (!Known->second)
    return false;
  KernelArgumentsTy &Arguments = Request.Arguments;
  if (!Arguments.isKnown() || coversRangeByGrid(Request)) {
    Notes.noteLeftOut("the kernel at " + Notes.describe(Site) +
                      " keeps its threads, as " +
                      (Arguments.isKnown() ? "it has one for each iteration"
                                           : "its arguments cannot be read"));
    return false;
  }
  if (Request.NumTeams != -1)
    Arguments.NumTeams[0] = Request.NumTeams = 1;
  Arguments.NumThreads[0] = Request.NumThreads = 1;
  Notes.noteApplied(CureKindTy::Serial, Site, nullptr);
  return true;
}

} // namespace llvm::omp::target::force_sync
