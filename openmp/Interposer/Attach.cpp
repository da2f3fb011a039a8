//===- Attach.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The interposer's one entry, which attaches it to the program's runtimes.
//
//===----------------------------------------------------------------------===//

#include "Formats/RuntimeChoice.h"
#include "Interposer/Constructs.h"
#include "Interposer/DeviceCallbacks.h"
#include "Interposer/Tasks.h"
#include "Support/Boolean.h"

#include <dlfcn.h>

namespace llvm::omp::target::force_sync {

static int (*CountDevices)(), (*GetHostDevice)();
static RegisterLibraryTy *OriginalUnregister;

static void unregisterLibrary(void *Description) {
  OriginalUnregister(Description);
  if (ActiveEngine)
    ActiveEngine->libraryUnloaded(Description);
}

static void warnOfPatchedSettings() {
  auto Warn = [](StringRef Setting) {
    warn(Setting +
         " needs the patched runtime, and has no effect on the program's own");
  };
  if (parseBool(getenv("LIBOMPTARGET_HOST_QUEUES")).value_or(false))
    Warn("--host-queues (LIBOMPTARGET_HOST_QUEUES)");
  constexpr unsigned ForcedWaitInfo = 128;
  if (unsigned Level;
      !StringRef(getenv("LIBOMPTARGET_INFO")).getAsInteger(10, Level) &&
      (Level & ForcedWaitInfo))
    Warn("LIBOMPTARGET_INFO=128");
}

static void attach(RegisterLibraryTy *Original) {
  RuntimeLibraryTy Libomptarget(reinterpret_cast<void *>(Original));
  // The one that the program's calls reach: a global one wins.
  constexpr char Probe[] = "__kmpc_omp_target_task_alloc";
  const void *InLibomp = dlsym(RTLD_DEFAULT, Probe);
  RuntimeLibraryTy Libomp(InLibomp ? InLibomp : Libomptarget.find(Probe));

  FrontEndTy FrontEnd;
  FrontEnd.IsOwnRuntime = FrontEnd.CanForceNowait = true;
  const bool IsKnown =
      FrontEnd.Libomp.bind([&](const char *Name) { return Libomp.find(Name); });
  FrontEnd.Devices.bind(
      [&](const char *Name) { return Libomptarget.find(Name); });
  EngineTy &Engine = EngineTy::start(FrontEnd);
  if (!IsKnown || classifyLibrary(Libomp.getPath()) == LibraryKindTy::Foreign)
    return Engine.standAside(printable(Libomp.getPath()) +
                             " is not the libomp of LLVM 19 or later; put that "
                             "one first on the library path");

  warnOfPatchedSettings();
  CountDevices =
      reinterpret_cast<int (*)()>(Libomptarget.find("omp_get_num_devices"));
  GetHostDevice = FrontEnd.Devices.GetHostNumber;
  Libomptarget.wrap("__tgt_unregister_lib", unregisterLibrary,
                    OriginalUnregister);
  wrapConstructs(Libomptarget, FrontEnd.Libomp);
  wrapTasks(Libomp, FrontEnd.Libomp);
  wrapDeviceCallbacks(Libomp);
  if (!Libomptarget.rebindCallers() || !Libomp.rebindCallers())
    Engine.standAside("not all calls of the runtimes could be redirected");
}

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT InterposerEntryTy
    ompSyncRegisterLibrary;

/// Modules register from their constructors, so one at a time.
void ompSyncRegisterLibrary(RegisterLibraryTy *Original, void *Description) {
  if (EngineTy::isWanted())
    attach(Original);
  Original(Description);
  if (!ActiveEngine || !CountDevices)
    return;
  lookForTeams();
  addKernelNames(Description);
  setHostDevice(GetHostDevice());
  ActiveEngine->libraryLoaded(Description, CountDevices());
  if (!hasDeviceCallbacks())
    ActiveEngine->standAside("the program's runtimes were built without OMPT, "
                             "so its kernels and copies cannot be seen");
}

} // namespace llvm::omp::target::force_sync
