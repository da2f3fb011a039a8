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
#include "Support/Process.h"
#include "Support/Text.h"

#include <ucontext.h>
#include <unistd.h>

extern "C" void *__libc_stack_end;

namespace llvm::omp::target::force_sync {

static constexpr std::chrono::seconds ExitWait(5);

static DeferredTasksTy *ExitTasks;

/// What waitForTasks needs while the thread's own stack is not to be trusted.
static int ExitStatus;
static char *StackInUse;
static ucontext_t ExitContext, WaitContext;

static void waitForTasks() {
  std::vector<char> Saved;
  if (StackInUse)
    Saved.assign(StackInUse, static_cast<char *>(__libc_stack_end));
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

/// A late task may copy back into a local of main, where the frames of exit now
/// are. So wait on another stack, and put those frames back afterwards.
LLVM_ATTRIBUTE_NOINLINE static void waitAside() {
  constexpr size_t SideStackSize = size_t{1} << 20, FrameAllowance = 512;
  if (getThreadId() == getpid())
    StackInUse =
        static_cast<char *>(__builtin_frame_address(0)) - FrameAllowance;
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
  // Registered this late, it runs before the program's statics are destroyed.
  static std::once_flag Registered;
  std::call_once(Registered, [&] {
    ExitTasks = &Tasks;
    on_exit(handleExit, &Sites);
  });
}

void abandonTasksAtExit() { ExitTasks = nullptr; }

} // namespace llvm::omp::target::force_sync
