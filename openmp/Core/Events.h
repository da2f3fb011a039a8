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

#include "llvm/ADT/ArrayRef.h"

namespace llvm::omp::target::force_sync {

struct ThreadTy;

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
    Private = 0x80,
    Literal = 0x100,
    Present = 0x1000,
    Attach = 0x4000,
  };

  uint32_t Count = 0;
  void *const *Pointers = nullptr;
  const int64_t *Sizes = nullptr;
  const int64_t *Types = nullptr;
  /// Null without debug info.
  void *const *Names = nullptr;

  const char *getName(size_t Index) const {
    return Names ? static_cast<const char *>(Names[Index]) : nullptr;
  }

  /// The name of the item that fits these bytes of the host best, or null.
  const char *findName(const void *Host, int64_t Size) const {
    const char *Name = nullptr;
    for (size_t I = 0; Names && I < Count; ++I) {
      const uint64_t Offset = reinterpret_cast<uintptr_t>(Host) -
                              reinterpret_cast<uintptr_t>(Pointers[I]);
      if (Offset >= static_cast<uint64_t>(Sizes[I]) || (Types[I] & Literal))
        continue;
      if (Offset == 0 && Sizes[I] == Size)
        return getName(I);
      Name = getName(I);
    }
    return Name;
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
};

/// A kernel, a copy, an allocation or a wait.
struct OperationEventTy : EventTy {
  /// The construct or call that it is part of, if any.
  ConstructEventTy *Construct = nullptr;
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
