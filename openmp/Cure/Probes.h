//===- Probes.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A search knows which bytes a mirror had to carry. In one more run, this
// watches them to name the statement of the host that wrote or read them.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CURE_PROBES_H
#define OMPSYNC_CURE_PROBES_H

#include "Buffers/TrackedConstruct.h"
#include "Formats/Census.h"

namespace llvm::omp::target::force_sync {

class ProbesTy final : public SubscriberTy {
public:
  /// \p Request is the JSON of ProbesVariable.
  ProbesTy(TrackerTy &Tracker, StringRef Request, const ProcessTy &Process,
           CensusWriterTy &Census);

  std::unique_ptr<ConstructListenerTy>
  follow(TrackedConstructTy &Construct) override;

private:
  class ListenerTy;
  struct ProbeTy {
    CureRecordTy Cure;
    size_t Index;
    WatchTy *Watch = nullptr;
    bool IsAnswered = false;
  };

  void disarm(function_ref<bool(const ProbeTy &)> IsOver)
      FORCE_SYNC_EXCLUDES(SystemLock);
  RangeTy findBytes(const CureRecordTy &Cure) FORCE_SYNC_EXCLUDES(ModelLock);
  void arm(ProbeTy &Probe, const TrackedConstructTy &Construct)
      FORCE_SYNC_EXCLUDES(SystemLock);

  TrackerTy &Tracker;
  CensusWriterTy &Census;
  /// SystemLock guards the fields that change.
  std::vector<ProbeTy> Probes;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CURE_PROBES_H
