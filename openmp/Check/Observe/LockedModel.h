//===- LockedModel.h --------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// All the plain data of a check, which the leaf lock guards.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_OBSERVE_LOCKEDMODEL_H
#define OMPSYNC_CHECK_OBSERVE_LOCKEDMODEL_H

#include "Check/Detect/Detector.h"
#include "Check/Model/Outstanding.h"
#include "Check/Model/Sampler.h"
#include "Core/Locks.h"

namespace llvm::omp::target::force_sync {

class LockedModelTy {
public:
  /// \p HasNews is set when the queue has something to be written down.
  LockedModelTy(BufferTableTy &Buffers, std::atomic<bool> &HasNews,
                AddressFilterTy &HostStarts, DeviceRangesTy &DeviceRanges)
      : HasNews(HasNews), Findings(HasNews),
        Outstanding(HostStarts, DeviceRanges), Buffers(Buffers),
        Detectors(createDetectors(Findings, Buffers)) {}

  std::atomic<bool> &HasNews;
  FindingQueueTy Findings FORCE_SYNC_GUARDED_BY(ModelLock);
  TaskGraphTy Graph FORCE_SYNC_GUARDED_BY(ModelLock);
  OutstandingTy Outstanding FORCE_SYNC_GUARDED_BY(ModelLock);
  BufferTableTy &Buffers FORCE_SYNC_GUARDED_BY(ModelLock);
  SamplerTy Sampler FORCE_SYNC_GUARDED_BY(ModelLock);
  bool HasSeenNowait FORCE_SYNC_GUARDED_BY(ModelLock) = false;

  /// For each mapping, these are the tasks that have given a count of it back,
  /// with all that they follow.
  DenseMap<const BufferTy *, ClockTy>
      CountReturners FORCE_SYNC_GUARDED_BY(ModelLock);

  /// This counts how often each place has mapped each variable.
  DenseMap<std::pair<CallStackTy *, const NameTy *>, uint64_t>
      HeapWalks FORCE_SYNC_GUARDED_BY(ModelLock);

  /// Calls \p Hook of each detector.
  template <typename HookTy, typename... ArgumentsTy>
  void tell(HookTy Hook, ArgumentsTy &&...Arguments)
      FORCE_SYNC_REQUIRES(ModelLock) {
    for (const std::unique_ptr<DetectorTy> &Detector : Detectors)
      (*Detector.*Hook)(Arguments...);
  }

  /// Asks the detectors about one pair, and returns their gravest verdict.
  VerdictTy compare(const AccessTy &First, const AccessTy &Second)
      FORCE_SYNC_REQUIRES(ModelLock);

  /// Returns what \p Access also follows, if it happens as the count of \p
  /// Mapping reaches zero. The pointer holds as long as the lock does.
  const ClockTy *findCountReturners(const AccessTy &Access,
                                    const BufferTy *Mapping) const
      FORCE_SYNC_REQUIRES(ModelLock) {
    const auto Found = CountReturners.find(Mapping);
    return Access.IsByCount && Found != CountReturners.end() ? &Found->second
                                                             : nullptr;
  }

  /// Compares \p Access with all that is outstanding, but for what its task or
  /// \p AlsoAfter orders it after.
  void check(const AccessTy &Access, const ClockTy *AlsoAfter = nullptr)
      FORCE_SYNC_REQUIRES(ModelLock) {
    if (!Access.Task || !Outstanding.followsAll(*Access.Task))
      compareWithUnordered(Access, AlsoAfter);
  }

  /// Keeps \p Access until its task has been waited for.
  void keep(AccessTy &&Access) FORCE_SYNC_REQUIRES(ModelLock);

private:
  void compareWithUnordered(const AccessTy &Access, const ClockTy *AlsoAfter)
      FORCE_SYNC_REQUIRES(ModelLock);

  const std::vector<std::unique_ptr<DetectorTy>> Detectors;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_OBSERVE_LOCKEDMODEL_H
