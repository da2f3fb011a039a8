//===- Exit.cpp -----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Seeing out the nowait tasks that outlive main.
//
//===----------------------------------------------------------------------===//

#include "Force/Exit.h"
#include "Support/ScopeExit.h"
#include "Support/Stack.h"
#include "Support/Text.h"

#include <ucontext.h>
#include <unistd.h>

namespace llvm::omp::target::force_sync {

static constexpr std::chrono::seconds ExitWait(5);

static DeferredTasksTy *ExitTasks;

/// What waitForTasks needs while the thread's own stack is not to be trusted.
static int ExitStatus;
static char *StackInUse, *StackOfCaller;
static ucontext_t ExitContext, WaitContext;

static void waitForTasks() {
  std::vector<char> Saved;
  if (StackInUse)
    Saved.assign(StackInUse, StackOfCaller);
  if (!ExitTasks->finishAll(ExitWait)) {
    // libomp's destructor would wait for them for ever.
    warn("that work is still unfinished after " + Twine(ExitWait.count()) +
         " s; exiting without the remaining exit handlers");
    fflush(nullptr);
    _exit(ExitStatus);
  }
  if (StackInUse)
    llvm::copy(Saved, StackInUse);
}

/// Where the frames of exit end. Those above are the program's, and its other
/// threads may be using them.
static uintptr_t findCallerOfExit() {
  StackTy Stack;
  Stack.capture(/*IsInSignalHandler=*/false);
  bool IsInExit = false;
  for (auto [Pc, Pointer] : zip(Stack.getFrames(), Stack.getStackPointers())) {
    const StringRef Module = findModule(Pc, "").Module;
    const bool IsInLibc = Module.contains("/libc.so");
    if (IsInExit && !IsInLibc)
      return Pointer;
    IsInExit |= IsInLibc;
  }
  return 0;
}

/// A late task may copy back into a dead local, where the frames of exit now
/// are. So wait on another stack, and put those frames back afterwards.
LLVM_ATTRIBUTE_NOINLINE static void waitAside() {
  constexpr size_t SideStackSize = size_t{1} << 20, FrameAllowance = 512;
  char *Here = static_cast<char *>(__builtin_frame_address(0));
  if (const uintptr_t Caller = findCallerOfExit()) {
    StackInUse = Here - FrameAllowance;
    StackOfCaller = Here + (Caller - reinterpret_cast<uintptr_t>(Here));
  }
  std::unique_ptr<char[]> SideStack(new char[SideStackSize]);
  getcontext(&WaitContext);
  WaitContext.uc_stack = {SideStack.get(), 0, SideStackSize};
  WaitContext.uc_link = &ExitContext;
  makecontext(&WaitContext, waitForTasks, 0);
  swapcontext(&ExitContext, &WaitContext);
}

static void handleExit(int Status, void *Sites) {
  if (!ExitTasks)
    return;
  const DeferredTasksTy::CountsTy Outstanding = ExitTasks->getOutstanding();
  if (Outstanding.empty())
    return;
  for (auto [Site, Count] : Outstanding)
    warn("the nowait at " +
         describe(static_cast<SiteTableTy *>(Sites)->locate(*Site)) + " has " +
         Twine(Count) + (Count == 1 ? " task" : " tasks") +
         " outstanding at exit; add a taskwait");
  ExitStatus = Status;
  waitAside();
}

void finishAtExit(DeferredTasksTy &Tasks, SiteTableTy &Sites) {
  static std::once_flag Registered;
  std::call_once(Registered, [&] {
    ExitTasks = &Tasks;
    on_exit(handleExit, &Sites);
  });
  // A task that starts after this makes statics of the runtime, which would be
  // destroyed before that handler runs. But exit first destroys its thread's
  // locals, and runs next what they register.
  static thread_local const auto AtThreadEnd = atScopeExit([&Sites] {
    if (ExitTasks && !ExitTasks->getOutstanding().empty())
      on_exit(handleExit, &Sites);
  });
}

void abandonTasksAtExit() { ExitTasks = nullptr; }

} // namespace llvm::omp::target::force_sync
