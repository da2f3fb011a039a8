//===- SignalStack.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Stacks on which a thread can report the overflow of its own.
//
//===----------------------------------------------------------------------===//

#include "Report/SignalStack.h"
#include "Support/LoadedObject.h"
#include "Support/Symbolizer.h"
#include "Support/Thread.h"

#include <csignal>
#include <pthread.h>
#include <utility>

namespace llvm::omp::target::force_sync {

/// Pages that are never touched cost no memory.
static constexpr size_t SignalStackSize = size_t{256} << 10;

static void detachSignalStack(void *Memory) {
  if (stack_t Stack; !sigaltstack(nullptr, &Stack) && Stack.ss_sp == Memory) {
    Stack.ss_flags = SS_DISABLE;
    if (sigaltstack(&Stack, nullptr))
      return;
  }
  munmap(Memory, SignalStackSize);
}

void attachSignalStack() {
  static const pthread_key_t ThreadEnd = [] {
    pthread_key_t Key;
    pthread_key_create(&Key, detachSignalStack);
    return Key;
  }();
  stack_t Stack;
  if (sigaltstack(nullptr, &Stack) || !(Stack.ss_flags & SS_DISABLE))
    return;
  void *Memory = mmap(nullptr, SignalStackSize, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (Memory == MAP_FAILED)
    return;
  Stack = {Memory, 0, SignalStackSize};
  sigaltstack(&Stack, nullptr);
  pthread_setspecific(ThreadEnd, Memory);
}

static int createThread(pthread_t *Thread, const pthread_attr_t *Attributes,
                        void *(*Routine)(void *), void *Argument) {
  return createThreadWith<attachSignalStack>(pthread_create, Thread, Attributes,
                                             Routine, Argument);
}

void attachSignalStacksIn(const void *Function) {
  // If it was linked into the module that we are in, we would call ourselves.
  void *Ours = reinterpret_cast<void *>(createThread);
  if (findModule(Function, "").Module != findModule(Ours, "").Module)
    redirectImport(Function, "pthread_create", Ours);
}

} // namespace llvm::omp::target::force_sync
