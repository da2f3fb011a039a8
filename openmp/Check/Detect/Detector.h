//===- Detector.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The one interface behind which each kind of finding is detected. A detector
// runs under the leaf lock, so it never looks at memory itself. It says what it
// wants looked at, and is handed the result.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_DETECT_DETECTOR_H
#define OMPSYNC_CHECK_DETECT_DETECTOR_H

#include "Buffers/GuardZones.h"
#include "Buffers/Subscriber.h"
#include "Check/Findings/FindingQueue.h"
#include "Check/Model/Access.h"
#include "Support/Snapshot.h"

namespace llvm::omp::target::force_sync {

class HostEndTy;

/// The check knows this of a buffer, besides what each detector keeps.
struct CheckedBufferTy {
  /// The section is longer than the object that it is of.
  bool IsPastHostObject = false;
  /// A second data construct has taken a count of the mapping.
  bool IsShared = false;
  HostEndTy *HostEnd = nullptr;
};

/// One end of a mapping has newer bytes than the other.
struct StaleUseTy {
  enum KindTy : uint8_t {
    /// The kernel can reach bytes that the host has changed since their copy.
    Reached,
    /// The host reads bytes that the kernel has changed, or it may do so.
    Read,
    MaybeRead,
    /// The host's old bytes are uploaded.
    Uploaded,
    /// The kernel's results are released, and the host cannot be watched.
    Dropped,
    /// A download, in place of the kernel, undoes a change of the host.
    Undone
  } Kind;
  const BufferTy &Buffer;
  PlaceTy Kernel;
  /// The rest is what is known of the host's access.
  CallStackTy *Host = nullptr;
  size_t Offset = 0, ElementSize = 0;
  const char *Callee = "";
};

struct AllocationTy {
  BufferTy &Buffer;
  /// The construct that made the buffer is going to upload into it.
  bool IsAboutToBeFilled;
  bool IsByDataConstruct = false;
  /// A clause has asked for this section, which starts in this block of the
  /// heap.
  RangeTy Section = {}, HostBlock = {};
  /// A detector sets this to have the buffer marked as unwritten.
  bool WantsMarks = false;
};

struct ReleaseTy {
  BufferTy &Buffer;
  /// A detector sets this to have the guard zones looked at.
  guards::LookTy GuardLook = guards::LookTy::None;
  /// These bytes of the guard zones were found damaged.
  DeviceRangeTy Damage = {};
};

/// These are the first and the last word that a download has brought.
struct ArrivalTy {
  char FirstWord[4] = {}, LastWord[4] = {};
};

/// What the check does with a buffer that a kernel can reach.
struct ReachTy : ReachedTy {
  explicit ReachTy(const ReachedTy &Reached) : ReachedTy(Reached) {}

  /// This is null unless the host's end is watched.
  HostEndTy *HostEnd = nullptr;
  /// A look may cost as much as the whole buffer does. That is seldom so where
  /// each kernel of a loop is given a small part of it.
  bool MayCostAll = false;
  /// An earlier launch was seen to write at this offset in Range.
  std::optional<size_t> KnownWrite;

  /// Detectors set these to say what they want looked at.
  DeviceRangeTy Compared;
  guards::LookTy GuardLook = guards::LookTy::None;
  bool WantsOwner = false, WantsHostAddresses = false;

  /// This is what was seen before the kernel. Compared is emptied if its bytes
  /// could not be had.
  SnapshotTy Before;

  bool HasOwnerReturned = false;
  /// These words of the buffer are in the host's copy too, and point to memory
  /// that the host can write.
  SmallVector<uintptr_t, 0> HostAddresses;

  /// This is what was seen after the kernel.
  ChangesTy Changes;
  DeviceRangeTy Changed, Damage;
  /// These are the bytes of a small buffer that a sampled launch has changed.
  SmallVector<char, 0> After;

  bool wantsHostLookedAt() const { return WantsOwner || WantsHostAddresses; }
};

struct KernelLaunchTy {
  PlaceTy Place;
  /// This is the number of its construct.
  uint64_t Number = 0;
  /// A launch that is sampled may cost a pass over all that it reaches. The
  /// others are the steps of a loop, and must stay cheap.
  bool IsSampled = false;
  SmallVector<ReachTy, 4> Reach;
  /// The kernel is given these pointers to memory that is not mapped.
  ArrayRef<std::pair<uintptr_t, const NameTy *>> UnmappedPointers;
  /// The kernel may follow any pointer of the host.
  bool IsUnified = false;
};

/// How sure a detector is that an access is wrong.
enum class VerdictTy : uint8_t { Harmless, Possible, Certain };

class DetectorTy {
public:
  DetectorTy(FindingQueueTy &Findings, const BufferTableTy &Buffers)
      : Findings(Findings), Buffers(Buffers) {}
  virtual ~DetectorTy() = default;

  virtual void allocated(AllocationTy &) {}
  virtual void beforeRelease(ReleaseTy &) {}
  virtual void released(const ReleaseTy &) {}
  /// These two are for a buffer that is still there as a module is unloaded,
  /// which is how a program ends.
  virtual void beforeLastLook(ReleaseTy &) {}
  virtual void lastLookTaken(const ReleaseTy &) {}

  /// This comes before the copy, since the copy may kill the program. It has
  /// the bytes of an upload that is small.
  virtual void beforeCopy(const CopyTy &, ArrayRef<char>) {}
  virtual void copied(const CopyTy &, const ArrivalTy &) {}

  /// Here a detector says what it wants looked at. One pass serves them all.
  virtual void beforeKernel(KernelLaunchTy &) {}
  /// This is called only if the host's memory was looked at, and comes before
  /// the kernel, since the kernel may kill the program.
  virtual void kernelStarting(const KernelLaunchTy &) {}
  virtual void kernelEnded(const KernelLaunchTy &) {}

  /// The host, a copy or a kernel has made \p Second, which overlaps \p First.
  /// That is outstanding, and nothing orders \p Second after it.
  virtual VerdictTy accessed(const AccessTy & /*First*/,
                             const AccessTy & /*Second*/) {
    return VerdictTy::Harmless;
  }

  virtual void usedStale(const StaleUseTy &) {}

  virtual void nowaitBegan(const PlaceTy &, const TaskRefTy &) {}
  /// The program has waited, so some tasks may be over.
  virtual void waited() {}
  virtual void programEnded() {}

protected:
  FindingQueueTy &Findings;
  const BufferTableTy &Buffers;
};

/// Each row of Kinds.def has a file that defines this for its kind.
template <FindingKindTy Kind>
std::unique_ptr<DetectorTy> createDetector(FindingQueueTy &,
                                           const BufferTableTy &);

#define FINDING_KIND(Id, Name)                                                 \
  template <>                                                                  \
  std::unique_ptr<DetectorTy> createDetector<FindingKindTy::Id>(               \
      FindingQueueTy &, const BufferTableTy &);
#define REPLAY_KIND(Id, Name)
#include "Check/Findings/Kinds.def"

/// Makes the class <Id>DetectorTy the detector of that kind.
#define FORCE_SYNC_DETECTOR(Id)                                                \
  template <>                                                                  \
  std::unique_ptr<DetectorTy> createDetector<FindingKindTy::Id>(               \
      FindingQueueTy & Findings, const BufferTableTy &Buffers) {               \
    return std::make_unique<Id##DetectorTy>(Findings, Buffers);                \
  }

/// Returns one detector of each kind, in the order of Kinds.def.
inline std::vector<std::unique_ptr<DetectorTy>>
createDetectors(FindingQueueTy &Findings, const BufferTableTy &Buffers) {
  std::vector<std::unique_ptr<DetectorTy>> Detectors;
#define FINDING_KIND(Id, Name)                                                 \
  Detectors.push_back(createDetector<FindingKindTy::Id>(Findings, Buffers));
#define REPLAY_KIND(Id, Name)
#include "Check/Findings/Kinds.def"
  return Detectors;
}

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_DETECT_DETECTOR_H
