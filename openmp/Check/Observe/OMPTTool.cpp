//===- OMPTTool.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Makes the check libomp's OMPT tool.
//
//===----------------------------------------------------------------------===//

#include "Check/Observe/OMPTTool.h"
#include "Check/Observe/TaskCallbacks.h"
#include "Formats/RuntimeChoice.h"
#include "Support/LoadedObject.h"
#include "Support/Text.h"

#include "llvm/ADT/StringExtras.h"

#include <atomic>
#include <dlfcn.h>

namespace llvm::omp::target::force_sync {

using ompt::DataTy;

static StringRef ToolLibraries;
static ompt::LookupTy LibompLookup;
static int (*SetCallback)(int, ompt::FunctionTy);
static ompt::ToolTy *ProgramsTool;

static void subscribe(ompt::LookupTy Lookup) {
  LibompLookup = Lookup;
  SetCallback =
      reinterpret_cast<decltype(SetCallback)>(Lookup("ompt_set_callback"));
  for (int Number = 1; Number <= ompt::SyncRegion; ++Number)
    if (const ompt::FunctionTy Callback = findTaskCallback(Number))
      SetCallback(Number, Callback);
}

static int setProgramsCallback(int Number, ompt::FunctionTy Callback) {
  if (!findTaskCallback(Number))
    return SetCallback(Number, Callback);
  static std::atomic<bool> HasWarned{false};
  if (!HasWarned.exchange(true))
    warn("under `omp-sync check` the program's OMPT tool hears nothing of "
         "parallel regions, tasks and waits, "
         "since those callbacks and their data can have one owner; use "
         "`omp-sync run` with it");
  return ompt::SetNever;
}

static ompt::FunctionTy lookUpForProgram(const char *Name) {
  return StringRef(Name) == "ompt_set_callback"
             ? reinterpret_cast<ompt::FunctionTy>(setProgramsCallback)
             : LibompLookup(Name);
}

/// The program's tool has declined, so it gets none of the callbacks that it
/// set.
static void dropProgramsTool() {
  constexpr int LastCallback = 37;
  ProgramsTool = nullptr;
  for (int Number = 1; Number <= LastCallback; ++Number)
    if (!findTaskCallback(Number))
      SetCallback(Number, nullptr);
}

static ompt::ToolTy *startTool(unsigned Version, const char *Runtime) {
  auto Start = [&](void *Library) {
    if (void *Entry =
            ProgramsTool ? nullptr : dlsym(Library, "ompt_start_tool"))
      ProgramsTool =
          reinterpret_cast<decltype(startTool) *>(Entry)(Version, Runtime);
  };
  Start(RTLD_DEFAULT);
  for (const StringRef Path : split(ToolLibraries, ':'))
    if (void *Library = ProgramsTool || Path.empty()
                            ? nullptr
                            : dlopen(Path.str().c_str(), RTLD_LAZY))
      Start(Library);
  static ompt::ToolTy Ours{
      [](ompt::LookupTy Lookup, int Device, DataTy *) {
        subscribe(Lookup);
        if (ProgramsTool && !ProgramsTool->Initialize(lookUpForProgram, Device,
                                                      &ProgramsTool->Data))
          dropProgramsTool();
        return 1;
      },
      [](DataTy *) {
        if (ProgramsTool && ProgramsTool->Finalize)
          ProgramsTool->Finalize(&ProgramsTool->Data);
      },
      {}};
  return &Ours;
}

void becomeTool(const void *Function, StringRef Libraries) {
  ToolLibraries = Libraries;
  redirectImport(Function, "ompt_start_tool",
                 reinterpret_cast<void *>(startTool));
}

bool isTool() {
  if (LibompLookup)
    return true;
  // A libomp that started before us has the stand-in that omp-sync names last.

  void *StandIn =
      dlopen(ToolLibraries.substr(ToolLibraries.rfind(':') + 1).str().c_str(),
             RTLD_LAZY | RTLD_NOLOAD);
  if (const auto *Kept = static_cast<ompt::LookupTy *>(
          StandIn ? dlsym(StandIn, KeptLookupName) : nullptr);
      Kept && *Kept)
    subscribe(*Kept);
  return LibompLookup != nullptr;
}

} // namespace llvm::omp::target::force_sync
