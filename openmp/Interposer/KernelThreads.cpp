//===- KernelThreads.cpp --------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Threads that run the host device's kernels in a hidden helper's stead.
//
//===----------------------------------------------------------------------===//

#include "Interposer/KernelThreads.h"

#include <condition_variable>
#include <mutex>
#include <pthread.h>

namespace llvm::omp::target::force_sync {

namespace {
/// There is one for each helper, and it never ends: a thread that has entered
/// libomp shuts the helpers down when it does.
class KernelThreadTy {
public:
  explicit KernelThreadTy(size_t StackSize) {
    pthread_attr_t Attributes;
    pthread_attr_init(&Attributes);
    pthread_attr_setstacksize(&Attributes, StackSize);
    pthread_attr_setdetachstate(&Attributes, PTHREAD_CREATE_DETACHED);
    pthread_t Thread;
    IsRunning = !pthread_create(&Thread, &Attributes, serve, this);
    pthread_attr_destroy(&Attributes);
  }

  void run(function_ref<void()> NewWork) {
    if (!IsRunning)
      return NewWork();
    std::unique_lock Lock(Mutex);
    Work = NewWork;
    Changed.notify_one();
    Changed.wait(Lock, [&] { return !Work; });
  }

private:
  static void *serve(void *Data) {
    auto &Self = *static_cast<KernelThreadTy *>(Data);
    for (std::unique_lock Lock(Self.Mutex);; Self.Changed.notify_one()) {
      Self.Changed.wait(Lock, [&] { return static_cast<bool>(Self.Work); });
      Self.Work();
      Self.Work = nullptr;
    }
  }

  std::mutex Mutex;
  std::condition_variable Changed;
  function_ref<void()> Work;
  bool IsRunning;
};
} // namespace

void runOnKernelThread(size_t StackSize, function_ref<void()> Work) {
  static thread_local auto *Thread = new KernelThreadTy(StackSize);
  Thread->run(Work);
}

} // namespace llvm::omp::target::force_sync
