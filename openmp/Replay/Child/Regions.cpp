//===- Regions.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The stand-in for libomp's teams, parallel regions and tasks, and for the
// questions that a kernel may ask about them.
//
//===----------------------------------------------------------------------===//

#include "Replay/Child/Scheduler.h"
#include "Replay/Child/StandIn.h"

#include <cstdarg>

namespace llvm::omp::target::force_sync::replay {

using IdentTy = const void *;

template <void (*Run)(const scheduler::BodyTy &, uintptr_t)>
static void startRegion(IdentTy, int32_t Count, void *Function, ...) {
  if (static_cast<size_t>(Count) > scheduler::BodyTy::MaxArguments)
    endChild(EndTy::UnknownCall);
  // The scheduler has copied it before another region can start.
  static scheduler::BodyTy Body;
  Body.Function = Function;
  Body.NumArguments = Count;
  va_list List;
  va_start(List, Function);
  for (int32_t I = 0; I < Count; ++I)
    Body.Arguments[I] = va_arg(List, void *);
  va_end(List);
  Run(Body, reinterpret_cast<uintptr_t>(__builtin_frame_address(0)));
}

static void copyToOthers(IdentTy, int32_t, size_t, void *Own,
                         void (*Copy)(void *, void *), int32_t IsSource) {
  static void *Source;
  if (!scheduler::getThread().hasPeers())
    return;
  if (IsSource)
    Source = Own;
  scheduler::waitAtBarrier();
  if (!IsSource)
    Copy(Own, Source);
  scheduler::waitAtBarrier();
}

namespace {
/// This is how each task starts, whichever compiler has laid it out.
struct TaskTy {
  void *Shared;
  int32_t (*Run)(int32_t, TaskTy *);
  int32_t Part;
  int32_t (*Destroy)(int32_t, TaskTy *);
};
struct alignas(64) TaskHeadTy {
  bool HasDestructors;
};
} // namespace

static TaskTy *allocateTask(IdentTy, int32_t, int32_t Flags, size_t Size,
                            size_t SharedSize,
                            int32_t (*Run)(int32_t, TaskTy *)) {
  constexpr int32_t DestructorsFlag = 8;
  Child.Outcome->HasTasks |= scheduler::getThread().hasPeers();
  Size = alignTo(Size, alignof(TaskHeadTy));
  auto *Head = new (allocateForKernel(sizeof(TaskHeadTy) + Size + SharedSize,
                                      alignof(TaskHeadTy)))
      TaskHeadTy{(Flags & DestructorsFlag) != 0};
  return new (Head + 1)
      TaskTy{reinterpret_cast<char *>(Head + 1) + Size, Run, 0, nullptr};
}

/// A task runs where it is made, which keeps all its dependences.
static int32_t runTask(IdentTy, int32_t, TaskTy *Task) {
  const bool IsFirstPart = !Task->Part;
  Task->Run(0, Task);
  if (IsFirstPart && reinterpret_cast<TaskHeadTy *>(Task)[-1].HasDestructors)
    Task->Destroy(0, Task);
  return 0;
}

static void runTaskLoop(IdentTy Ident, int32_t, TaskTy *Task, int32_t,
                        const uint64_t *Lower, const uint64_t *Upper, int64_t,
                        int32_t, int32_t, uint64_t,
                        void (*Duplicate)(TaskTy *, TaskTy *, int32_t)) {
  if (Duplicate)
    Duplicate(Task, Task, /*IsLast=*/1);
  if (*Upper + 1 != *Lower)
    runTask(Ident, 0, Task);
}

/// Returns \p Answer, which a kernel may use to find memory of its own.
static int32_t tellShape(uint64_t Answer) {
  Child.Outcome->HasAsked = true;
  if (Child.Plan->Shape < ShapeTy::Narrow)
    endChild(EndTy::AskedForShape);
  return static_cast<int32_t>(Answer);
}

template <int32_t Answer> static int32_t guess() {
  Child.Outcome->HasAsked = true;
  return Answer;
}

static int32_t getLevel() {
  const scheduler::ThreadTy &Thread = scheduler::getThread();
  return tellShape(Thread.NumLoneRegions +
                   (Thread.Id.Thread != ThreadIdTy::None));
}

static void addQuestions(StandInTableTy &Table) {
  using namespace scheduler;
  Table.add(
      {"omp_get_team_num", "omp_get_team_num_"},
      +[] { return tellShape(getTeamRank().Index); });
  Table.add(
      {"omp_get_num_teams", "omp_get_num_teams_"},
      +[] { return tellShape(getTeamRank().Count); });
  Table.add(
      {"omp_get_thread_num", "omp_get_thread_num_"},
      +[] { return tellShape(getThreadRank().Index); });
  Table.add(
      {"omp_get_num_threads", "omp_get_num_threads_"},
      +[] { return tellShape(getThreadRank().Count); });
  Table.add(
      {"omp_get_max_threads", "omp_get_max_threads_", "omp_get_thread_limit",
       "omp_get_thread_limit_", "omp_get_teams_thread_limit"},
      +[] { return tellShape(getThreadLimit()); });
  Table.add({"omp_get_level", "omp_get_level_"}, getLevel);
  Table.add(
      {"omp_in_parallel", "omp_in_parallel_", "omp_get_active_level"},
      +[] { return tellShape(getThreadRank().Count > 1); });
  Table.add({"omp_is_initial_device", "omp_is_initial_device_",
             "omp_get_device_num", "omp_get_device_num_", "omp_get_dynamic",
             "omp_get_cancellation", "omp_in_final", "omp_get_max_teams",
             "omp_set_dynamic", "omp_set_num_threads"},
            guess<0>);
  Table.add({"omp_get_initial_device", "omp_get_num_devices",
             "omp_get_num_procs", "omp_get_max_active_levels"},
            guess<1>);
  Table.add(
      {"omp_get_wtime", "omp_get_wtime_"},
      +[] { return static_cast<double>(guess<0>()); });
}

void addRegionFunctions(StandInTableTy &Table) {
  using namespace scheduler;
  Table.add({"__kmpc_fork_teams"}, startRegion<runTeams>);
  Table.add({"__kmpc_fork_call"}, startRegion<runThreads>);
  Table.add(
      {"__kmpc_fork_call_if"}, +[](IdentTy Ident, int32_t, void *Function,
                                   int32_t Condition, void *Shared) {
        if (!Condition)
          requestThreads(1);
        startRegion<runThreads>(Ident, 1, Function, Shared);
      });
  Table.add(
      {"__kmpc_push_num_teams"},
      +[](IdentTy, int32_t, int32_t Teams, int32_t Limit) {
        requestTeams(Teams, Limit);
      });
  Table.add(
      {"__kmpc_push_num_teams_51"},
      +[](IdentTy, int32_t, int32_t, int32_t Teams, int32_t Limit) {
        requestTeams(Teams, Limit);
      });
  Table.add(
      {"__kmpc_set_thread_limit"},
      +[](IdentTy, int32_t, int32_t Limit) { requestTeams(0, Limit); });
  Table.add(
      {"__kmpc_push_num_threads", "__kmpc_push_num_threads_strict"},
      +[](IdentTy, int32_t, int32_t Count) { requestThreads(Count); });
  Table.add(
      {"__kmpc_serialized_parallel"}, +[] {
        requestThreads(0);
        ++getThread().NumLoneRegions;
      });
  Table.add(
      {"__kmpc_end_serialized_parallel"},
      +[] { --getThread().NumLoneRegions; });
  Table.add(
      {"__kmpc_barrier", "__kmpc_cancel_barrier"}, +[] {
        waitAtBarrier();
        return 0;
      });
  Table.add({"__kmpc_single"}, +[]() -> int32_t { return claimSingle(); });
  Table.add(
      {"__kmpc_master"}, +[]() -> int32_t { return !getThreadRank().Index; });
  Table.add(
      {"__kmpc_masked"}, +[](IdentTy, int32_t, uint32_t Filter) {
        return static_cast<int32_t>(
            Filter ? tellShape(getThreadRank().Index == Filter)
                   : !getThreadRank().Index);
      });
  Table.add({"__kmpc_copyprivate"}, copyToOthers);
  Table.add({"__kmpc_omp_task_alloc"}, allocateTask);
  Table.add({"__kmpc_omp_task", "__kmpc_omp_task_with_deps"}, runTask);
  Table.add({"__kmpc_taskloop"}, runTaskLoop);
  // With one task at a time, each can work on a reduction's own variable.
  Table.add(
      {"__kmpc_task_reduction_get_th_data"},
      +[](int32_t, void *, void *Variable) { return Variable; });
  Table.add(
      {"__kmpc_global_thread_num", "__kmpc_end_single", "__kmpc_end_master",
       "__kmpc_end_masked", "__kmpc_push_proc_bind", "__kmpc_cancel",
       "__kmpc_cancellationpoint", "__kmpc_taskgroup", "__kmpc_end_taskgroup",
       "__kmpc_taskred_init", "__kmpc_taskred_modifier_init",
       "__kmpc_task_reduction_modifier_fini", "__kmpc_omp_taskwait",
       "__kmpc_omp_taskyield", "__kmpc_omp_wait_deps",
       "__kmpc_omp_taskwait_deps_51", "__kmpc_omp_task_begin_if0",
       "__kmpc_omp_task_complete_if0", "__kmpc_omp_reg_task_with_affinity"},
      +[] { return intptr_t{0}; });
  addQuestions(Table);
}

} // namespace llvm::omp::target::force_sync::replay
