//===- OneThread.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Keeps the teams and parallel regions that a thread starts to that one thread.
//
//===----------------------------------------------------------------------===//

#include "Cure/OneThread.h"
#include "Core/CompilerNames.h"
#include "Support/ImportWrappers.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/ErrorHandling.h"

#include <cstdarg>
#include <mutex>

namespace llvm::omp::target::force_sync::one_thread {

static thread_local ScopeTy OwnScope = ScopeTy::Off;
static thread_local void (*OnRegionEnd)() = nullptr;
static int32_t (*GetGtid)(void *);
static void (*PushTeams)(void *, int32_t, int32_t, int32_t);
static void (*PushThreads)(void *, int32_t, int32_t);

void setForThisThread(ScopeTy Scope, void (*OnEnd)()) {
  OwnScope = Scope;
  OnRegionEnd = OnEnd;
}

/// A region has ended that began with \p Scope.
static void leaveRegion(ScopeTy Scope) {
  OwnScope = Scope == ScopeTy::NextRegion ? ScopeTy::Off : Scope;
  if (Scope == ScopeTy::NextRegion && OnRegionEnd)
    std::exchange(OnRegionEnd, nullptr)();
}

static void runRestricted(void *Ident, bool IsOfTeams,
                          function_ref<void()> Fork) {
  const ScopeTy Scope = OwnScope;
  if (Scope == ScopeTy::Off)
    return Fork();
  // This replaces what a clause has asked for.
  if (IsOfTeams)
    PushTeams(Ident, GetGtid(Ident), 1, 1);
  else
    PushThreads(Ident, GetGtid(Ident), 1);
  OwnScope = ScopeTy::UntilTurnedOff;
  Fork();
  leaveRegion(Scope);
}

using ForkTy = void(void *Ident, int32_t Count, void *Region, ...);

/// The caller removes the arguments, so a function may be given too many.
template <size_t... Places>
static void forkWithWords(ForkTy *Fork, void *Ident, void *Region,
                          SmallVectorImpl<void *> &Words,
                          std::index_sequence<Places...>) {
  const auto Count = static_cast<int32_t>(Words.size());
  Words.resize(sizeof...(Places));
  Fork(Ident, Count, Region, Words[Places]...);
}

template <bool IsOfTeams>
static void onFork(void *Ident, int32_t Count, void *Region, ...) {
  constexpr int32_t Usual = 16, Most = 1024;
  if (Count > Most)
    report_fatal_error(
        "a parallel region shares too many variables for a cure");
  SmallVector<void *, Usual> Words;
  va_list Rest;
  va_start(Rest, Region);
  for (int32_t I = 0; I < Count; ++I)
    Words.push_back(va_arg(Rest, void *));
  va_end(Rest);
  runRestricted(Ident, IsOfTeams, [&] {
    ForkTy *Fork = OriginalOf<onFork<IsOfTeams>>;
    if (Count <= Usual)
      forkWithWords(Fork, Ident, Region, Words,
                    std::make_index_sequence<Usual>());
    else
      forkWithWords(Fork, Ident, Region, Words,
                    std::make_index_sequence<Most>());
  });
}

static void onForkIf(void *Ident, int32_t Count, void *Region,
                     int32_t Condition, void *Shared) {
  const ScopeTy Scope = OwnScope;
  if (Scope != ScopeTy::Off)
    OwnScope = ScopeTy::UntilTurnedOff;
  OriginalOf<onForkIf>(Ident, Count, Region, Condition && Scope == ScopeTy::Off,
                       Shared);
  leaveRegion(Scope);
}

void wrapForks() {
  static const WrapperTableTy &Table =
      *new WrapperTableTy{{"__kmpc_fork_teams", makeWrapper<onFork<true>>()},
                          {"__kmpc_fork_call", makeWrapper<onFork<false>>()},
                          {"__kmpc_fork_call_if", makeWrapper<onForkIf>()}};
  static ImportWrapperTy Wrapper;
  // Another thread's kernel must not start before its image is wrapped.
  static std::recursive_mutex Mutex;
  const std::lock_guard Lock(Mutex);
  if (!Wrapper.takeHasNewObjects())
    return;
  ImportWrapperTy::wrap(
      Table, [](StringRef Path) { return !isRuntimeModule(Path); },
      [](StringRef, StringRef, SymbolFinderTy Find) {
        GetGtid = reinterpret_cast<decltype(GetGtid)>(
            Find("__kmpc_global_thread_num"));
        PushTeams = reinterpret_cast<decltype(PushTeams)>(
            Find("__kmpc_push_num_teams"));
        PushThreads = reinterpret_cast<decltype(PushThreads)>(
            Find("__kmpc_push_num_threads"));
        return GetGtid && PushTeams && PushThreads;
      });
}

} // namespace llvm::omp::target::force_sync::one_thread
