//===- Engine.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The one place that builds the parts, and the interface through which a front
// end tells them what the program does.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_ENGINE_ENGINE_H
#define OMPSYNC_ENGINE_ENGINE_H

#include "Core/CallStacks.h"
#include "Core/DeviceAccess.h"
#include "Core/KernelArguments.h"
#include "Force/Deferred.h"
#include "Force/Selection.h"
#include "Report/OperationLog.h"
#include "Report/Watchdog.h"

#include <pthread.h>

namespace llvm::omp::target::force_sync {

class CheckerTy;
class CurerTy;
class TrackerTy;
class EngineTy;

/// Null while the mode is off, and in the child of a fork.
LLVM_LIBRARY_VISIBILITY extern EngineTy *ActiveEngine;

/// What a front end can do for the engine.
struct FrontEndTy {
  LibompTy Libomp = {};
  DeviceAccessTy Devices = {};
  /// Whether it hears of target tasks.
  bool CanForceNowait = false;
  /// Whether libomptarget is the program's own, and not the patched one.
  bool IsOwnRuntime = false;
};

/// Made once and never destroyed: libomptarget is torn down after statics are,
/// and may start again, while handlers and threads of ours remain.
class EngineTy {
public:
  /// Whether the environment asks for the mode, and it has not been started.
  static bool isWanted();
  static EngineTy &start(const FrontEndTy &FrontEnd);

  /// Whether a nowait is forced in the child of a fork, which has no engine.
  static bool forcesEverySite();
  /// Such a child has made a target task at \p Ident, which a check must own up
  /// to.
  static void noteTaskInChild(const void *Ident);

  /// The calling thread's row.
  ThreadTy &getThread() { return OwnThread ? *OwnThread : adoptThread(); }

  /// The site of a directive, and of the API call that returns to an address.
  SiteTy &getSite(ThreadTy &Thread, const void *Ident,
                  const void *ReturnAddress = nullptr);
  SiteTy &getCallSite(ThreadTy &Thread, const void *ReturnAddress);
  const NameTy *getVariable(ThreadTy &Thread, const char *Name) {
    return Sites.getVariable(Thread.Cache, Name);
  }
  const NameTy *getItem(ThreadTy &Thread, const MapListTy &Maps, size_t Index) {
    return Sites.getItem(Thread.Cache, Maps, Index);
  }
  /// \p GetName is asked once for each \p Key.
  const NameTy *getKernel(ThreadTy &Thread, const void *Key,
                          function_ref<const char *()> GetName) {
    return Sites.getKernel(Thread.Cache, Key, GetName);
  }

  /// The front end cannot do its job. Says so once, and has omp-sync draw no
  /// conclusion from the run.
  void standAside(const Twine &Reason);

  /// \p Description is a __tgt_bin_desc.
  void libraryLoaded(const void *Description, int NumDevices);
  void libraryUnloaded(const void *Description);

  /// What to allocate round a buffer, and what was allocated before one.
  PaddingTy choosePadding(const ThreadTy &Thread,
                          const PaddingRequestTy &Request);
  void giveBackPadding(PaddingTy Padding);
  uint32_t getFrontPadding(const void *Buffer);
  bool isChecking() const { return Checker; }

  /// Lets a cure change a launch. Returns true if the front end is to refuse
  /// it, so that the program runs its own fallback. The site is found from \p
  /// Ident.
  bool divertsToHost(LaunchRequestTy &Request, const void *Ident) {
    return LLVM_UNLIKELY(Tracker) && trackLaunch(Request, Ident);
  }

  void begin(ThreadTy &Thread, ConstructEventTy &Construct);
  void end(ThreadTy &Thread, ConstructEventTy &Construct);

  /// Sets Operation.IsSelected if the front end is to wait for the operation.
  void begin(ThreadTy &Thread, OperationEventTy &Event);
  /// Unless \p IsQueued, all that was left in the event's queue is over too.
  void end(ThreadTy &Thread, OperationEventTy &Event, bool IsQueued);

  /// The thread's innermost event has failed, for the reason in \p Message.
  void fail(ThreadTy &Thread, StringRef Message);
  /// A driver's own thread has learned of a fault.
  void deviceFaulted(StringRef Message) { Blame.reportDeviceFault(Message); }

private:
  friend class TargetTaskTy;

  explicit EngineTy(const FrontEndTy &FrontEnd);
  static bool isTracked(const ConstructEventTy *Construct) {
    return Construct && Construct->Tracked;
  }
  void startSubscribers(const FrontEndTy &FrontEnd);
  ThreadTy &adoptThread();
  bool trackLaunch(LaunchRequestTy &Request, const void *Ident);
  void leave(ThreadTy &Thread, EventTy &Event, bool IsQueued);
  void number(ThreadTy &Thread, OperationTy &Operation);
  void retire(ThreadTy &Thread, const OperationTy &Operation);
  void endAmongQueued(ThreadTy &Thread, const OperationTy &Operation,
                      const void *Queue, bool IsQueued);
  static void handleExit();

  OptionsTy Options = OptionsTy::fromEnvironment(getenv);
  const ProcessTy Process{getenv};
  const LibompTy Libomp;
  const SymbolizerCommandTy Symbolizer = findSymbolizer(getenv);
  LogWriterTy Log;
  CensusWriterTy Census{Process, Options.CensusFolder};
  SiteTableTy Sites{Process.Executable, Symbolizer};
  CallStackTableTy Stacks{Sites};
  ThreadTableTy Threads;

  SelectionTy Selection{Options, Sites, Census};
  DeferredTasksTy Deferred{Options.DelayMs, Options.Seed,
                           Options.Sites ? Options.Sites->getLateOccurrences()
                                         : ArrayRef<uint64_t>()};

  BlameTy Blame{Process, Threads, Log, Census, Symbolizer};
  WatchdogTy Watchdog{Threads, Blame, Options.TimeoutSeconds, Options.Signals};
  OperationLogTy OperationLog{Log, Sites};
  SmallVector<ListenerTy *, 2> Listeners;
  /// Each of these is null unless the run needs it.
  TrackerTy *Tracker = nullptr;
  CheckerTy *Checker = nullptr;
  CurerTy *Curer = nullptr;
  const bool IsOwnRuntime;

  static inline thread_local ThreadTy *OwnThread = nullptr;
  pthread_key_t ThreadEnd;
  std::once_flag Armed;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_ENGINE_ENGINE_H
