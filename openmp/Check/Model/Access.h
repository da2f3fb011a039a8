//===- Access.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// One use of memory by a copy, a kernel or the host, and when two of them
// conflict.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_MODEL_ACCESS_H
#define OMPSYNC_CHECK_MODEL_ACCESS_H

#include "Check/Model/TaskGraph.h"
#include "Core/CallStacks.h"
#include "Support/ChangeMap.h"

namespace llvm::omp::target::force_sync {

enum class ActionTy : uint8_t {
  Upload,
  Download,
  PeerCopy,
  Kernel,
  Release,
  HostAccess,
  /// A function of libc or MPI was handed the memory.
  HostCall,
  HostFree,
  /// The function that owns the memory has returned.
  HostReturn,
};

struct AccessTy {
  RangeTy Range;
  ActionTy Action = ActionTy::HostAccess;
  bool IsWrite = false;
  /// This is the host's end of a copy.
  bool IsOnHost = false;
  /// An access that is not seen is inferred, as a kernel's reads are.
  bool IsSeen = true;
  /// Its kernel maps these bytes to and from. Unordered kernels do that with a
  /// table or a total, and the mapping's count keeps them right.
  bool IsRoundTrip = false;
  /// This release or copy happens only as a mapping's count leaves or reaches
  /// zero.
  bool IsByCount = false;
  /// This is the upload of something firstprivate.
  bool IsPrivate = false;
  /// This call of the host came before the nowait, and its work is not over.
  bool IsEarlier = false;
  /// Only a few of its bytes were compared.
  bool IsProbe = false;
  /// This is one instruction's load, of which the program may use only a part.
  /// That part is at least LaneSize bytes. It is zero for any other access.
  uint8_t LaneSize = 0;
  /// The bytes that a write has changed. Null stands for all of them.
  ChangesTy Changes;
  /// The other end of a copy, and the number of the device's buffer.
  uintptr_t Counterpart = 0;
  uint64_t BufferNumber = 0;
  const NameTy *Variable = nullptr;
  StringRef Callee;
  /// That call was given this much, if the range is only its sure start.
  uint64_t WholeSize = 0;
  PlaceTy Place;
  TaskRefTy Task;
  /// Which of its site's tasks that is, from one. It is zero if it is no
  /// nowait.
  uint64_t Occurrence = 0;

  bool isByHost() const { return Action >= ActionTy::HostAccess; }

  /// Returns whether this is a kernel's write of one number in the host's
  /// memory.
  bool mayBeAtomic() const {
    return Action == ActionTy::Kernel && IsOnHost && IsWrite &&
           Range.size() <= sizeof(uint64_t);
  }

  /// Returns the bytes from the first to the last of \p Within that it changed.
  RangeTy findChanged(RangeTy Within) const {
    if (!IsWrite)
      return {};
    return Changes ? Changes->findSpan(Within & Range) : Within & Range;
  }

  /// Returns whether this has changed all the words that \p Old has, as far as
  /// the first and the last of them tell.
  bool coversChangesOf(const AccessTy &Old) const {
    if (!Old.Changes)
      return !Changes && (IsWrite || !Old.IsWrite);
    if (!Changes || (IsProbe && Old.IsProbe))
      return static_cast<bool>(Changes);
    // Which bytes of a number change is a matter of chance.
    constexpr uintptr_t Word = 8;
    const RangeTy Own = findChanged(Old.Range),
                  Other = Old.findChanged(Old.Range);
    return !Other ||
           (Own &&
            RangeTy{Own.Begin & -Word, alignTo(Own.End, Word)}.contains(Other));
  }

  /// Returns whether this is a later step of the loop that made \p Old.
  bool isRepeatOf(const AccessTy &Old) const {
    return Old.Place.Stack == Place.Stack && Old.Action == Action &&
           Old.Task != Task && Range.contains(Old.Range);
  }
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_MODEL_ACCESS_H
