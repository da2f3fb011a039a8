//===- Judge.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Empties the queue of hits, and has each one judged.
//
//===----------------------------------------------------------------------===//

#include "Check/Observe/Judge.h"

#include <pthread.h>

namespace llvm::omp::target::force_sync {

void JudgeTy::judge(const HitTy &Hit, const StackTy &Stack) {
  SmallVector<const void *> Frames(Stack.getFrames());
  // Some accesses are heard only when the next instruction is about to run.
  if (Hit.InstructionAddress && !Frames.empty())
    Frames.front() = RangeTy::at(Hit.InstructionAddress, 0).getPointer();
  AccessTy Access;
  Access.Range = Hit.Range;
  Access.Action = Hit.Kind == HitTy::Free   ? ActionTy::HostFree
                  : Hit.Kind == HitTy::Call ? ActionTy::HostCall
                                            : ActionTy::HostAccess;
  Access.IsWrite = Hit.IsWrite;
  Access.IsSeen = Hit.IsExact;
  Access.LaneSize = Hit.LaneSize;
  Access.Callee = Hit.Callee;
  Access.Place.Stack = &Stacks.intern(Frames);
  // The task is alive, since its end is an event and so comes after this.
  Access.Task = static_cast<TaskTy *>(Hit.Actor);
  Watcher.judge(Access, Stack);
  const GuardTy Guard(ModelLock);
  Model.check(Access);
  if (Hit.Kind == HitTy::Free)
    Model.noteFree(Hit.Range);
}

void JudgeTy::drain() {
  const GuardTy Guard(SystemLock);
  hits::drain([&](const HitTy &Hit, const StackTy &Stack)
                  FORCE_SYNC_REQUIRES(SystemLock) { judge(Hit, Stack); },
              [&](RangeTy Freed) {
                const GuardTy Guard(ModelLock);
                Model.noteFree(Freed);
              },
              [&]() FORCE_SYNC_REQUIRES(SystemLock) {
                Watcher.commit();
                if (Model.HasNews)
                  Reporter.publish();
              });
}

void JudgeTy::serve() {
  const OwnCodeTy Own;
  while (true) {
    hits::awaitWork();
    judgeQueued();
    const GuardTy Guard(SystemLock);
    if (!IsWanted) {
      HasThread = false;
      return;
    }
  }
}

void JudgeTy::launch() {
  const GuardTy Guard(SystemLock);
  IsWanted = true;
  if (std::exchange(HasThread, true))
    return;
  // The program's signals are for its own threads.
  sigset_t Blocked, Mask;
  sigfillset(&Blocked);
  for (const int Fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE})
    sigdelset(&Blocked, Fault);
  pthread_sigmask(SIG_SETMASK, &Blocked, &Mask);
  pthread_t Thread;
  // Without the thread, the next event judges what has been queued.
  if (!pthread_create(
          &Thread, nullptr,
          [](void *Self) -> void * {
            static_cast<JudgeTy *>(Self)->serve();
            return nullptr;
          },
          this))
    pthread_detach(Thread);
  pthread_sigmask(SIG_SETMASK, &Mask, nullptr);
}

void JudgeTy::stopThread() {
  IsWanted = false;
  hits::wakeServer();
}

} // namespace llvm::omp::target::force_sync
