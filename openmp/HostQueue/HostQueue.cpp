//===- HostQueue.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Queues and events for the host device.
//
//===----------------------------------------------------------------------===//

#include "HostQueue/HostQueue.h"
#include "Support/Boolean.h"

#include "llvm/ADT/STLExtras.h"

#include <condition_variable>
#include <cstdio>
#include <cstring>
#include <deque>

namespace llvm::omp::target {

/// How many pieces of queued work this thread is inside of.
static thread_local unsigned WorkDepth = 0;

class HostQueuesTy::QueueTy : public std::enable_shared_from_this<QueueTy> {
public:
  void push(WorkTy Work) {
    std::lock_guard Lock(Mutex);
    Waiting.push_back(std::move(Work));
    ++Submitted;
  }

  uint64_t end() {
    std::lock_guard Lock(Mutex);
    return Submitted;
  }

  /// Returns once the first \p Position pieces of work are done. Any thread may
  /// call this; the pieces run one at a time, in order.
  void runUntil(uint64_t Position) {
    std::unique_lock Lock(Mutex);
    while (Completed < Position) {
      if (IsRunning) {
        Progress.wait(Lock);
        continue;
      }
      WorkTy Work = std::move(Waiting.front());
      Waiting.pop_front();
      IsRunning = true;
      Lock.unlock();
      ++WorkDepth;
      Work();
      --WorkDepth;
      Lock.lock();
      IsRunning = false;
      ++Completed;
      Progress.notify_all();
    }
  }

  /// Used by the queue's owner alone.
  bool WasQueried = false;

private:
  std::mutex Mutex;
  std::condition_variable Progress;
  std::deque<WorkTy> Waiting;
  uint64_t Submitted = 0;
  uint64_t Completed = 0;
  bool IsRunning = false;
};

struct HostQueuesTy::PositionTy {
  std::shared_ptr<QueueTy> Queue;
  uint64_t Count = 0;

  void reach() const {
    if (Queue)
      Queue->runUntil(Count);
  }
};

struct HostQueuesTy::EventTy {
  std::mutex Mutex;
  PositionTy Position;

  PositionTy get() {
    std::lock_guard Lock(Mutex);
    return Position;
  }
};

static bool readSetting() {
  const char *Value = getenv("LIBOMPTARGET_HOST_QUEUES");
  if (!Value || !*Value)
    return false;
  const std::optional<bool> Setting = force_sync::parseBool(Value);
  if (!Setting)
    fprintf(stderr,
            "omptarget warning: ignoring LIBOMPTARGET_HOST_QUEUES='%s': "
            "expected 1, true, on, yes, 0, false, off or no\n",
            Value);
  return Setting.value_or(false);
}

std::unique_ptr<HostQueuesTy> HostQueuesTy::createIfRequested() {
  static const bool IsRequested = readSetting();
  return IsRequested ? std::make_unique<HostQueuesTy>() : nullptr;
}

void HostQueuesTy::enqueue(void *&Handle, WorkTy Work) {
  if (!Handle) {
    std::lock_guard Lock(Mutex);
    Handle = Active.emplace_back(std::make_shared<QueueTy>()).get();
  }
  static_cast<QueueTy *>(Handle)->push(std::move(Work));
}

void HostQueuesTy::enqueueUpload(void *&Handle, void *To, const void *From,
                                 size_t Size) {
  const char *Bytes = static_cast<const char *>(From);
  enqueue(Handle, [To, Staged = std::vector<char>(Bytes, Bytes + Size)] {
    llvm::copy(Staged, static_cast<char *>(To));
  });
}

void HostQueuesTy::enqueueDownload(void *&Handle, void *To, const void *From,
                                   size_t Size) {
  enqueue(Handle, [=] { std::memcpy(To, From, Size); });
}

void HostQueuesTy::enqueueKernel(void *&Handle, void **Arguments, size_t Count,
                                 std::function<void(void **)> Launch) {
  enqueue(Handle, [Values = std::vector<void *>(Arguments, Arguments + Count),
                   Launch = std::move(Launch)]() mutable {
    std::vector<void *> Pointers;
    Pointers.reserve(Values.size());
    for (void *&Value : Values)
      Pointers.push_back(static_cast<void *>(&Value));
    Launch(Pointers.data());
  });
}

void HostQueuesTy::synchronize(void *&Handle) {
  auto *Queue = static_cast<QueueTy *>(Handle);
  Queue->runUntil(Queue->end());
  Handle = nullptr;
  std::lock_guard Lock(Mutex);
  erase_if(Active, [&](const auto &Other) { return Other.get() == Queue; });
}

void HostQueuesTy::query(void *&Handle) {
  if (std::exchange(static_cast<QueueTy *>(Handle)->WasQueried, true))
    synchronize(Handle);
}

void HostQueuesTy::drain() {
  // A kernel that frees memory would wait for itself.
  if (WorkDepth)
    return;
  std::unique_lock Lock(Mutex);
  std::vector<std::shared_ptr<QueueTy>> Queues = Active;
  Lock.unlock();
  for (const auto &Queue : Queues)
    Queue->runUntil(Queue->end());
}

void *HostQueuesTy::createEvent() { return new EventTy; }

void HostQueuesTy::destroyEvent(void *Event) {
  delete static_cast<EventTy *>(Event);
}

void HostQueuesTy::recordEvent(void *Event, void *Handle) {
  PositionTy Position;
  if (auto *Queue = static_cast<QueueTy *>(Handle))
    Position = {Queue->shared_from_this(), Queue->end()};
  auto &Target = *static_cast<EventTy *>(Event);
  std::lock_guard Lock(Target.Mutex);
  Target.Position = std::move(Position);
}

void HostQueuesTy::synchronizeEvent(void *Event) {
  static_cast<EventTy *>(Event)->get().reach();
}

void HostQueuesTy::waitEvent(void *Event, void *&Handle) {
  PositionTy Position = static_cast<EventTy *>(Event)->get();
  if (Position.Queue && Position.Queue.get() != Handle)
    enqueue(Handle, [Position] { Position.reach(); });
}

} // namespace llvm::omp::target
