//===- HostQueue.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Queues and events for the host device, so that it defers work as a GPU does.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_HOSTQUEUE_HOSTQUEUE_H
#define OMPSYNC_HOSTQUEUE_HOSTQUEUE_H

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace llvm::omp::target {

/// The queues of one host device. Queued work runs as late as it may: on the
/// thread that waits for it. There are no worker threads, because one that has
/// entered libomp shuts down the hidden helpers when it exits.
///
/// A queue is passed as the `Queue` field of an async info, which is null
/// exactly when nothing is queued.
class HostQueuesTy {
public:
  using WorkTy = std::function<void()>;

  /// Returns the queues if LIBOMPTARGET_HOST_QUEUES asks for them, else null.
  static std::unique_ptr<HostQueuesTy> createIfRequested();

  void enqueue(void *&Handle, WorkTy Work);

  /// Queues an upload. The source is read now, as a driver reads pageable
  /// memory: libomptarget frees packed firstprivates before it waits.
  void enqueueUpload(void *&Handle, void *To, const void *From, size_t Size);
  void enqueueDownload(void *&Handle, void *To, const void *From, size_t Size);

  /// Queues \p Launch with a copy of the \p Count pointer-sized \p Arguments.
  void enqueueKernel(void *&Handle, void **Arguments, size_t Count,
                     std::function<void(void **)> Launch);

  /// Runs all that is queued and releases the queue.
  void synchronize(void *&Handle);

  /// Leaves the work pending on the first call, and finishes it on the second.
  void query(void *&Handle);

  /// Runs what is queued anywhere, as a driver does before it frees memory.
  void drain();

  static void *createEvent();
  static void destroyEvent(void *Event);
  static void recordEvent(void *Event, void *Handle);
  static void synchronizeEvent(void *Event);
  void waitEvent(void *Event, void *&Handle);

private:
  class QueueTy;
  struct PositionTy;
  struct EventTy;

  std::mutex Mutex;
  std::vector<std::shared_ptr<QueueTy>> Active;
};

} // namespace llvm::omp::target

#endif // OMPSYNC_HOSTQUEUE_HOSTQUEUE_H
