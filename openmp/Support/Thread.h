//===- Thread.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Having a thread that another starts do something of ours first.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_THREAD_H
#define OMPSYNC_SUPPORT_THREAD_H

#include <pthread.h>
#include <utility>

namespace llvm::omp::target::force_sync {

/// Stands for pthread_create, which \p Create is. The new thread calls \p
/// Prologue before its routine.
template <void (*Prologue)()>
int createThreadWith(decltype(pthread_create) *Create, pthread_t *Thread,
                     const pthread_attr_t *Attributes, void *(*Routine)(void *),
                     void *Argument) {
  using StartTy = std::pair<void *(*)(void *), void *>;
  auto *Start = new StartTy(Routine, Argument);
  const int Failure = Create(
      Thread, Attributes,
      [](void *Data) {
        const StartTy Start = *static_cast<StartTy *>(Data);
        delete static_cast<StartTy *>(Data);
        Prologue();
        return Start.first(Start.second);
      },
      Start);
  if (Failure)
    delete Start;
  return Failure;
}

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_THREAD_H
