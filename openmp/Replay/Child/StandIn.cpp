//===- StandIn.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Finds the imports that are to lead to the stand-in.
//
//===----------------------------------------------------------------------===//

#include "Replay/Child/StandIn.h"
#include "Core/CompilerNames.h"
#include "Replay/Child/Isolation.h"
#include "Support/LoadedObject.h"

namespace llvm::omp::target::force_sync::replay {

static bool isOfOpenMP(StringRef Name) {
  return any_of(ArrayRef<StringRef>{"__kmpc_", "__tgt_", "omp_", "ompx_",
                                    "kmp_", "llvm_omp_", "GOMP_"},
                [&](StringRef Prefix) { return Name.starts_with(Prefix); });
}

static void callUnknownFunction() { endChild(EndTy::UnknownCall); }

uintptr_t StandInTableTy::find(StringRef Name) const {
  if (const uintptr_t Function = Functions.lookup(Name))
    return Function;
  return isOfOpenMP(Name) ? reinterpret_cast<uintptr_t>(callUnknownFunction)
                          : 0;
}

ProgramTy ProgramTy::read() {
  StandInTableTy Table;
  addRegionFunctions(Table);
  addLoopFunctions(Table);
  addLockFunctions(Table);
  addLibraryFunctions(Table);
  ProgramTy Program;
  forEachLoadedObject([&](const dl_phdr_info &Info) {
    const LoadedObjectTy Object(Info);
    const StringRef Path = Info.dlpi_name;
    Program.HasValgrind |= Path.contains("/vgpreload_");
    if (Path.contains("/libibverbs."))
      Program.VerbsLibrary = Path;
    bool IsOfUser = false;
    if (!isRuntimeModule(Path) && !Path.contains("/libLLVM") &&
        !Object.contains(&Child))
      Object.forEachImport(
          [&](const char *Name, uintptr_t &) { IsOfUser |= isOfOpenMP(Name); });
    if (IsOfUser)
      Object.forEachImport([&](const char *Name, uintptr_t &Slot) {
        // The dynamic linker has three words before the first.
        const RangeTy Words{reinterpret_cast<uintptr_t>(&Slot - 3),
                            reinterpret_cast<uintptr_t>(&Slot + 1)};
        if (!Program.ImportTables.empty() &&
            Program.ImportTables.back() & Words)
          Program.ImportTables.back() = Program.ImportTables.back() | Words;
        else
          Program.ImportTables.push_back(Words);
        if (const uintptr_t Function = Table.find(Name))
          Program.Redirections.push_back(
              {reinterpret_cast<uintptr_t>(&Slot), Function});
      });
    for (const ElfW(Phdr) & Header :
         ArrayRef(Info.dlpi_phdr, Info.dlpi_phnum)) {
      if (Header.p_type != PT_LOAD)
        continue;
      const RangeTy Range =
          RangeTy::at(Info.dlpi_addr + Header.p_vaddr, Header.p_memsz);
      Program.Segments.push_back({Range, (Header.p_flags & PF_X) != 0,
                                  (Header.p_flags & PF_W) != 0, IsOfUser});
      if (Path.contains("/libatomic."))
        Program.AtomicLibrary = Program.AtomicLibrary | Range;
    }
  });
  sort(Program.Segments, [](const SegmentTy &A, const SegmentTy &B) {
    return A.Range.Begin < B.Range.Begin;
  });
  forEachMapping([&](const MappingTy &Mapping) {
    if (Mapping.Name == "[heap]")
      Program.HeapStart = std::min(Program.HeapStart, Mapping.Range.Begin);
  });
  return Program;
}

const ProgramTy::SegmentTy *ProgramTy::findSegment(uintptr_t Address) const {
  const auto Found = partition_point(Segments, [&](const SegmentTy &Segment) {
    return Segment.Range.End <= Address;
  });
  return Found != Segments.end() && Found->Range.contains(Address) ? &*Found
                                                                   : nullptr;
}

} // namespace llvm::omp::target::force_sync::replay
