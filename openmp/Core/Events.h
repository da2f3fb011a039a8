//===- Events.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The events that a front end raises, and the interface of those who listen.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CORE_EVENTS_H
#define OMPSYNC_CORE_EVENTS_H

#include "Core/Libomp.h"
#include "Core/Operation.h"
#include "Support/Location.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace llvm::omp::target::force_sync {

struct ThreadTy;
class TrackedConstructTy;

enum class ConstructKindTy : uint8_t {
  Kernel,
  EnterData,
  ExitData,
  Update,
  Call
};

/// The arrays in which a compiler passes a construct's map clauses.
struct MapListTy {
  enum TypeTy : uint16_t {
    To = 0x1,
    From = 0x2,
    Always = 0x4,
    Delete = 0x8,
    PointerAndTarget = 0x10,
    Private = 0x80,
    Literal = 0x100,
    Present = 0x1000,
    Attach = 0x4000,
  };

  static bool isBothWays(int64_t Type) { return (Type & To) && (Type & From); }

  /// Such an item is an address that a lambda has captured. The runtime
  /// translates it if it is mapped.
  static bool isCapture(int64_t Type) {
    return (Type & Literal) && (Type & PointerAndTarget);
  }

  uint32_t Count = 0;
  void *const *Pointers = nullptr;
  const int64_t *Sizes = nullptr;
  const int64_t *Types = nullptr;
  /// Null without debug info.
  void *const *Names = nullptr;
  /// The construct has clauses, in a form that we cannot read.
  bool IsUnknown = false;

  const char *getName(size_t Index) const {
    return Names ? static_cast<const char *>(Names[Index]) : nullptr;
  }

  /// Whether flang has made it for a part of a variable, or for a temporary.
  bool isUnnamed(size_t Index) const {
    return StringRef(getName(Index)).contains(";unknown;");
  }

  /// As getName, but for such an item that of the variable at the same place.
  const char *getOwnersName(size_t Index) const {
    const StringRef Place = StringRef(getName(Index)).split(";unknown;").second;
    for (size_t I = 0; !Place.empty() && I < Count; ++I)
      if (!isUnnamed(I) && StringRef(getName(I)).ends_with(Place))
        return getName(I);
    return getName(Index);
  }

  /// The item that fits these bytes of the host best, or -1.
  int findItem(const void *Host, int64_t Size) const {
    int Item = -1;
    for (size_t I = 0; I < Count; ++I) {
      const uint64_t Offset = reinterpret_cast<uintptr_t>(Host) -
                              reinterpret_cast<uintptr_t>(Pointers[I]);
      if (Offset >= static_cast<uint64_t>(Sizes[I]) ||
          (Types[I] & (Literal | Attach)))
        continue;
      Item = static_cast<int>(I);
      if (Offset == 0 && Sizes[I] == Size)
        break;
    }
    return Item;
  }
};

/// A thread begins something that takes time. It lives on that thread's stack
/// until its end, and the events within it link to it.
struct EventTy {
  OperationTy Operation;
  EventTy *Outer = nullptr;
  /// Stands for the queue that it uses, if any.
  const void *Queue = nullptr;
};

/// A construct or a call of the API.
struct ConstructEventTy : EventTy {
  ConstructKindTy Kind = ConstructKindTy::Call;
  MapListTy Maps;
  ConstructEventTy *OuterConstruct = nullptr;
  /// Whether an operation within it has.
  bool HasFailed = false;
  /// This is null unless a tracker follows the steps within.
  TrackedConstructTy *Tracked = nullptr;
};

/// Bytes before and after a buffer that are allocated with it.
struct PaddingTy {
  uint32_t Front = 0, Back = 0;
  /// The device had no room for as much as was wanted.
  bool IsCut = false;
  /// It outlives the buffer, and the front end gives it back.
  bool StaysInPool = false;
  /// The buffer is pinned or managed, so the host may write there too.
  bool IsOpenToHost = false;

  uint64_t size() const { return uint64_t{Front} + Back; }
};

struct PaddingRequestTy {
  uint64_t Size = 0;
  /// An allocation with this padding has just failed.
  PaddingTy Refused;
  /// The runtime pools allocations up to this size, and cannot be told to pool
  /// larger ones.
  uint64_t PoolLimit = 0;
};

/// The runtime pools allocations up to this size, unless the user says another.
constexpr uint64_t DefaultPoolLimit = 8 << 10;

/// A kernel, a copy, an allocation or a wait.
struct OperationEventTy : EventTy {
  /// The construct or call that it is part of, if any.
  ConstructEventTy *Construct = nullptr;
  /// The ends of a copy. To is also what is allocated or freed, and From the
  /// host memory that an allocation mirrors.
  const void *From = nullptr, *To = nullptr;
  PaddingTy Padding;
};

/// The parts that only some runs need hear of events through this.
class ListenerTy {
public:
  virtual ~ListenerTy() = default;

  /// Before the call into the plugin, and when its work is known to be over.
  /// Only kernels, copies and what has failed have a number and get here.
  virtual void operationNumbered(const ThreadTy &, const OperationTy &) {}
  virtual void operationFinished(const OperationTy &) {}
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CORE_EVENTS_H
