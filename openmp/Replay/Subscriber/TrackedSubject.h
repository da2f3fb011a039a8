//===- TrackedSubject.h -----------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Tells a replay what the tracker knows of a launch.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPLAY_SUBSCRIBER_TRACKEDSUBJECT_H
#define OMPSYNC_REPLAY_SUBSCRIBER_TRACKEDSUBJECT_H

#include "Buffers/HostBytes.h"
#include "Buffers/TrackedConstruct.h"
#include "Core/Fallback.h"
#include "Replay/Replay.h"

namespace llvm::omp::target::force_sync::replay {

class TrackedSubjectTy final : public SubjectTy {
public:
  explicit TrackedSubjectTy(TrackedConstructTy &Construct)
      FORCE_SYNC_EXCLUDES(ModelLock);

  /// The kernel is over, so what is read from now on is its results.
  void noteEnd() { HasEnded = true; }

  bool readDevice(size_t Buffer, RangeTy Range, char *To) override;
  bool hasOtherWriter(size_t Buffer) override;
  void addNewerHostBytes(size_t Buffer, RangeTy Range, char *Bytes) override;
  CallStackTy *takeWriter(size_t Buffer, int64_t Offset) override;
  void noteWritten(size_t Buffer, RangeTy Range,
                   function_ref<bool(uintptr_t)> IsWritten) override;
  bool hasComeFromHost(size_t Buffer, uintptr_t Address,
                       uint64_t Word) override;
  bool isOfHostAlone(uintptr_t Address) override;
  bool isOneVariable(RangeTy Range) override;
  bool isOneExpression(const AccessTy &A, const AccessTy &B) override;
  bool asksWhereItRuns() override;
  SpellingTy findSpelling(const AccessTy &Store) override;
  bool isSpelledAs(const AccessTy &Access, size_t Buffer,
                   std::optional<size_t> Other) override;
  void prepareChild() override;

  /// All that the kernel writes has been noted.
  void noteReplayed() const FORCE_SYNC_EXCLUDES(SystemLock);

  /// On the host device, a kernel can write through an address of the host.
  void noteWriteToHost(uintptr_t Address) const FORCE_SYNC_REQUIRES(ModelLock);

  const BufferTy &getBuffer(size_t Index) const {
    return *Tracked[Index].Buffer;
  }
  const LostResultsTy &getLost(size_t Index) const {
    return Tracked[Index].Lost;
  }
  const NameTy *getVariable(size_t Index) const FORCE_SYNC_REQUIRES(ModelLock);
  /// Returns the name of the argument that has \p Address or points to it, if
  /// any.
  const NameTy *findArgument(uintptr_t Address) const;

  TrackedConstructTy &Construct;

  /// A replay then cannot show that the kernel leaves its target alone.
  bool HasPointerOfUnknownReach = false;
  /// The CPU version would find the host's bytes of that, and not the device's.
  bool HasAssociatedData = false;

private:
  struct TrackedTy {
    BufferRefTy Buffer;
    const NameTy *Variable;
    /// It had had this many writes as the kernel began, and no other was under
    /// way.
    std::optional<uint64_t> NumWrites;
    bool MayBeStale = false;
    LostResultsTy Lost;
  };

  void addBuffers() FORCE_SYNC_REQUIRES(ModelLock);
  void addArguments();
  FrameTy locateKernel() const;
  FrameTy locate(const AccessTy &Access) const;
  bool isHostPointer(uintptr_t Word);
  bool isAssociated(uintptr_t Address);
  void addUnmapped(uintptr_t Pointer);

  FallbackTy Fallback;
  std::vector<TrackedTy> Tracked;
  std::vector<std::pair<RangeTy, const NameTy *>> Arguments;
  DenseMap<const void *, SpellingTy> Spellings;
  bool HasEnded = false;
};

CallStackTy &getStack(TrackerTy &Tracker, const AccessTy &Access);

} // namespace llvm::omp::target::force_sync::replay

#endif // OMPSYNC_REPLAY_SUBSCRIBER_TRACKEDSUBJECT_H
