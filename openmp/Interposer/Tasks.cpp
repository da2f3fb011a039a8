//===- Tasks.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Turns a program's calls of its own libomp into events.
//
//===----------------------------------------------------------------------===//

#include "Interposer/Tasks.h"
#include "Engine/TargetTask.h"
#include "Host/Stepper.h"
#include "Interposer/Constructs.h"
#include "Interposer/DeviceCallbacks.h"
#include "Interposer/KernelThreads.h"
#include "Support/Boolean.h"

namespace llvm::omp::target::force_sync {

namespace {
struct TaskRecordTy {
  TargetTaskTy *Task = nullptr;
  /// The program's routine. The descriptor has ours in its place.
  TaskDescriptorTy::RoutineTy Routine = nullptr;
  bool IsForHelper = false;
};
} // namespace

static std::mutex TasksMutex;
static auto &Tasks = *new DenseMap<TaskDescriptorTy *, TaskRecordTy>;
static std::atomic<bool> HasSeenDetach{false}, HasTeams{false};

static TaskDescriptorTy *(*OriginalAllocateTarget)(const void *, int32_t,
                                                   int32_t, size_t, size_t,
                                                   TaskDescriptorTy::RoutineTy,
                                                   int64_t);
static LibompTy Entries;
static bool HasHelpers;
static decltype(LibompTy::SubmitTask) OriginalSubmitWithDependences;
static int32_t (*OriginalSubmit)(const void *, int32_t, TaskDescriptorTy *);
static void *(*OriginalDetach)(const void *, int32_t, TaskDescriptorTy *);

static TaskRecordTy findTask(TaskDescriptorTy *Descriptor) {
  std::lock_guard Lock(TasksMutex);
  return Tasks.lookup(Descriptor);
}

static void callRoutine(TaskRecordTy Record, int32_t Gtid,
                        TaskDescriptorTy *Descriptor) {
  {
    std::lock_guard Lock(TasksMutex);
    Tasks.erase(Descriptor);
  }
  if (!Record.Task->getSite().IsCall) {
    Record.Routine(Gtid, Descriptor);
    return;
  }
  // libomptarget calls the blocking function directly, past our wrapper.
  InterposedConstructTy Call(ConstructKindTy::Call, nullptr, nullptr, -1);
  if (Record.Routine(Gtid, Descriptor) < 0)
    Call.fail();
}

static int32_t runTask(int32_t Gtid, TaskDescriptorTy *Descriptor) {
  // The child of a fork has one thread, and the lock may be another's.
  if (!ActiveEngine)
    return Tasks.lookup(Descriptor).Routine(Gtid, Descriptor);
  const TaskRecordTy Record = findTask(Descriptor);
  auto Run = [&](int32_t On) {
    Record.Task->run([&] { callRoutine(Record, On, Descriptor); });
  };
  if (Record.Task->getSite().IsCall || mayQueueWork() || !Record.IsForHelper) {
    Run(Gtid);
  } else {
    runOnKernelThread(Entries.GetStackSize(),
                      [&, Device = Entries.GetDefaultDevice()] {
                        Entries.SetDefaultDevice(Device);
                        Run(Entries.GetGtid(nullptr));
                      });
  }
  Record.Task->finish();
  return 0;
}

static TaskDescriptorTy *allocateTargetTask(const void *Ident, int32_t Gtid,
                                            int32_t Flags, size_t Size,
                                            size_t SharedsSize,
                                            TaskDescriptorTy::RoutineTy Routine,
                                            int64_t Device) {
  EngineTy *Engine = ActiveEngine;
  if (!Engine) {
    EngineTy::noteTaskInChild(Ident);
    return OriginalAllocateTarget(Ident, Gtid, Flags, Size, SharedsSize,
                                  Routine, Device);
  }
  // A first task takes more instructions than a check can afford to follow.
  const UnfollowedCallTy Unfollowed;
  // The asynchronous API passes no location; its call is in flight.
  ThreadTy &Thread = Engine->getThread();
  const void *Caller = __builtin_return_address(0);
  // A thread cannot start a league within a league. Those of a stock libomp
  // keep the state of one that they were in, and it cannot be asked about that.
  const bool NeedsHelper =
      HasTeams && !mayQueueWork() &&
      (Entries.GetLevel() > 0 || Entries.GetNumTeams() > 1);
  TargetTaskTy &Task =
      TargetTaskTy::create(*Engine,
                           Ident ? Engine->getSite(Thread, Ident, Caller)
                                 : Engine->getCallSite(Thread, Caller),
                           NeedsHelper);
  TaskDescriptorTy *Descriptor =
      Task.runsOnItsCreator()
          ? Entries.AllocateTask(Ident, Gtid,
                                 Flags & ~TaskDescriptorTy::HiddenHelper, Size,
                                 SharedsSize, runTask)
          : OriginalAllocateTarget(Ident, Gtid, Flags, Size, SharedsSize,
                                   runTask, Device);
  std::lock_guard Lock(TasksMutex);
  Tasks[Descriptor] = {&Task, Routine, !Task.runsOnItsCreator() && HasHelpers};
  return Descriptor;
}

static int32_t submitWithDependences(const void *Ident, int32_t Gtid,
                                     TaskDescriptorTy *Descriptor,
                                     int32_t Count, DependenceTy *List,
                                     int32_t NoAliasCount,
                                     DependenceTy *NoAliasList) {
  if (Descriptor->Routine != runTask || !ActiveEngine)
    return OriginalSubmitWithDependences(Ident, Gtid, Descriptor, Count, List,
                                         NoAliasCount, NoAliasList);
  const TaskRecordTy Record = findTask(Descriptor);
  SubmissionTy Submission{
      Ident, Gtid, Descriptor, {List, List + Count}, HasSeenDetach};
  Submission.Dependences.append(NoAliasList, NoAliasList + NoAliasCount);
  if (Record.Task->submit(std::move(Submission),
                          [&] { callRoutine(Record, Gtid, Descriptor); }))
    Record.Task->finish();
  return 0;
}

static int32_t submit(const void *Ident, int32_t Gtid,
                      TaskDescriptorTy *Descriptor) {
  if (Descriptor->Routine != runTask)
    return OriginalSubmit(Ident, Gtid, Descriptor);
  return submitWithDependences(Ident, Gtid, Descriptor, 0, nullptr, 0, nullptr);
}

static void *detach(const void *Ident, int32_t Gtid,
                    TaskDescriptorTy *Descriptor) {
  HasSeenDetach = true;
  return OriginalDetach(Ident, Gtid, Descriptor);
}

void lookForTeams() {
  forEachLoadedObject([](const dl_phdr_info &Info) {
    const LoadedObjectTy Object(Info);
    if (!Object.contains(reinterpret_cast<void *>(Entries.AllocateTask)))
      Object.forEachImport([](const char *Name, uintptr_t &) {
        if (isSameText(Name, "__kmpc_fork_teams"))
          HasTeams = true;
      });
  });
}

void wrapTasks(RuntimeLibraryTy &Libomp, const LibompTy &Bound) {
  Entries = Bound;
  HasHelpers =
      parseBool(getenv("LIBOMP_USE_HIDDEN_HELPER_TASK")).value_or(true);
  Libomp.wrap("__kmpc_omp_target_task_alloc", allocateTargetTask,
              OriginalAllocateTarget);
  Libomp.wrap("__kmpc_omp_task_with_deps", submitWithDependences,
              OriginalSubmitWithDependences);
  Libomp.wrap("__kmpc_omp_task", submit, OriginalSubmit);
  Libomp.wrap("__kmpc_task_allow_completion_event", detach, OriginalDetach);
}

} // namespace llvm::omp::target::force_sync
