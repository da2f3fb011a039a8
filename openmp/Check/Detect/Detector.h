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

#include "Buffers/BufferTable.h"
#include "Buffers/GuardZones.h"
#include "Buffers/Marks.h"
#include "Check/Findings/FindingQueue.h"
#include "Check/Model/Access.h"
#include "Support/Snapshot.h"

namespace llvm::omp::target::force_sync {

struct AllocationTy {
  BufferTy &Buffer;
  /// The construct that made the buffer is going to upload into it.
  bool IsAboutToBeFilled;
  /// A clause has asked for this section, which starts in this block of the
  /// heap.
  RangeTy Section = {}, HostBlock = {};
  /// A detector sets this to have the buffer marked as unwritten.
  bool WantsPoison = false;
};

struct ReleaseTy {
  BufferTy &Buffer;
  /// A detector sets this to have the guard zones looked at.
  guards::LookTy GuardLook = guards::LookTy::None;
  /// These bytes of the guard zones were found damaged.
  RangeTy Damage = {};
};

struct CopyTy {
  ActionTy Action = ActionTy::Upload;
  RangeTy From, To;
  PlaceTy Place;
  /// Each is null if that end is on the host, or is no buffer that we know.
  BufferRefTy Source, Target;
  /// Before a small upload, these are its bytes.
  ArrayRef<char> Bytes;
  /// After a download, these are the first and the last word that arrived.
  char FirstWord[4] = {}, LastWord[4] = {};

  bool isDownload() const { return Action == ActionTy::Download; }
  RangeTy getHostEnd() const { return isDownload() ? To : From; }
  /// Returns the buffer at the device's end of an upload or a download.
  BufferTy *getBuffer() const {
    if (Action == ActionTy::PeerCopy)
      return nullptr;
    return isDownload() ? Source.get() : Target.get();
  }
};

/// A buffer that a kernel can reach.
struct ReachTy {
  ReachTy(BufferRefTy Buffer, RangeTy Range, const NameTy *Variable)
      : Buffer(std::move(Buffer)), Range(Range), Variable(Variable) {}

  BufferRefTy Buffer;
  RangeTy Range;
  const NameTy *Variable;
  /// An argument leads to the buffer, which is not so of most globals.
  bool IsArgument = true;
  bool IsRoundTrip = false;
  /// The kernel's own construct has made the buffer, or is uploading into it.
  bool IsFresh = false, IsUploading = false;
  /// An earlier launch was seen to write at this offset in Range.
  std::optional<size_t> KnownWrite;

  /// Detectors set these to say what they want looked at.
  RangeTy Compared;
  guards::LookTy GuardLook = guards::LookTy::None;
  bool WantsHostHash = false, WantsOwner = false, WantsHostAddresses = false;

  /// This is what was seen before the kernel. Compared is emptied if its bytes
  /// could not be had.
  SnapshotTy Before;
  FingerprintTy HostHash;
  bool HasOwnerReturned = false;
  /// These words of the buffer are in the host's copy too, and point to memory
  /// that the host can write.
  SmallVector<uintptr_t, 0> HostAddresses;

  /// This is what was seen after the kernel.
  ChangesTy Changes;
  RangeTy Changed, Damage;
  /// These are for a launch that is sampled: the marks among what it has
  /// changed, and the bytes of a small buffer that it has changed.
  FoundMarksTy Marks;
  SmallVector<char, 0> After;

  /// Which of the buffer's writes this is. It is zero if another thread's write
  /// was under way.
  uint64_t WriteNumber = 0;

  bool wantsHostLookedAt() const {
    return WantsHostHash || WantsOwner || WantsHostAddresses;
  }
};

/// An argument that leads a kernel to the host's own memory.
struct HostItemTy {
  enum KindTy : uint8_t {
    /// A map clause has given its size.
    Section,
    Pointer,
    /// It may be a number, or a pointer that the kernel does not follow.
    Word
  };
  KindTy Kind;
  RangeTy Range;
  const NameTy *Variable;
};

struct KernelLaunchTy {
  PlaceTy Place;
  /// A launch that is sampled may cost a pass over all that it reaches. The
  /// others are the steps of a loop, and must stay cheap.
  bool IsSampled = false;
  SmallVector<ReachTy, 4> Reach;
  /// The kernel is given these pointers to memory that is not mapped.
  SmallVector<std::pair<uintptr_t, const NameTy *>, 0> UnmappedPointers;
  /// Some argument may lead to memory of the host, such as a pinned buffer.
  bool MayReachHost = false;
  /// The kernel may follow any pointer of the host.
  bool IsUnified = false;
  SmallVector<HostItemTy, 0> HostItems;
  /// If it has written any mark, these were in its buffers before.
  FoundMarksTy EarlierMarks;

  /// Returns the buffer within reach that \p Found names, or null.
  const ReachTy *findOwner(const FoundMarkTy &Found) const {
    const auto *Owner = find_if(Reach, [&](const ReachTy &Reached) {
      return Reached.Buffer->Mark == Found.Mark;
    });
    return Owner == Reach.end() ? nullptr : Owner;
  }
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

  /// This comes before the copy, since the copy may kill the program.
  virtual void beforeCopy(const CopyTy &) {}
  virtual void copied(const CopyTy &) {}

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
#include "Check/Findings/Kinds.def"
  return Detectors;
}

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_DETECT_DETECTOR_H
