//===- Hooks.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// All that LLVM's own files call. With the mode off, each hook on a hot path
// tests one pointer.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_PATCHED_HOOKS_H
#define OMPSYNC_PATCHED_HOOKS_H

#include "Core/Events.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Error.h"

#include <string>

namespace llvm::omp::target::force_sync {

class EngineTy;

LLVM_LIBRARY_VISIBILITY extern EngineTy *ActiveEngine;

/// Starts the mode if the environment asks for it and it has not been started.
void initialize();
void noteLibraryLoaded(const void *Description, int NumDevices);
void noteLibraryUnloaded(const void *Description);

/// These two add what one hook leaves for a later one, since LLVM's functions
/// have no parameter for it.
struct HookedConstructTy : ConstructEventTy {
  const void *Variable = nullptr;
};
struct HookedOperationTy : OperationEventTy {
  /// Owned. Null unless the plugin has given an error.
  std::string *Message = nullptr;
};

/// Places the operations within it at a construct, or at the caller of an API
/// function.
class ConstructScope {
public:
  ConstructScope(const void *Ident, ConstructKindTy Kind,
                 const MapListTy &Maps) {
    if (ActiveEngine)
      enter(Ident, Kind, Maps);
  }
  ConstructScope(const ConstructScope &) = delete;
  ~ConstructScope() {
    if (Thread)
      leave();
  }

  /// The call copies from a buffer of the runtime's own.
  void noteOwnHostBuffer() const;

private:
  void enter(const void *Origin, ConstructKindTy Kind, const MapListTy &Maps);
  void leave();

  ThreadTy *Thread = nullptr;
  /// Constructed only with the mode on.
  union {
    HookedConstructTy Event;
  };
};

struct CallScope : ConstructScope {
  explicit CallScope(const void *ReturnAddress)
      : ConstructScope(ReturnAddress, ConstructKindTy::Call, {}) {}
};

/// One call into the plugin, from before it is made until it has returned.
class OperationScope {
public:
  /// \p Queue is the field of the async info that the operation uses, if any.
  OperationScope(OperationKindTy Kind, int Device, void *const *Queue = nullptr,
                 int64_t Size = 0, const void *From = nullptr,
                 const void *To = nullptr, int Peer = -1) {
    if (ActiveEngine)
      begin(Kind, Device, Queue, Size, From, To, Peer);
  }
  OperationScope(const OperationScope &) = delete;
  ~OperationScope() {
    if (Thread)
      end();
  }

  /// Reports a failure if the plugin's \p Result is one, and passes it on.
  int32_t check(int32_t Result) {
    if (Thread && Result != 0)
      fail();
    return Result;
  }

  /// Reports a failure if the plugin's \p Allocation is null, and passes it on.
  void *adopt(void *Allocation) {
    if (!check(!Allocation) && Thread)
      Event.To = Allocation;
    return Allocation;
  }

  /// Returns a buffer of \p Size bytes within what \p Allocate gives, which a
  /// check asks for more.
  void *allocate(int64_t Size, bool IsOpenToHost,
                 function_ref<void *(int64_t)> Allocate) {
    return Thread ? allocatePadded(IsOpenToHost, Allocate) : Allocate(Size);
  }

private:
  void begin(OperationKindTy Kind, int Device, void *const *Queue, int64_t Size,
             const void *From, const void *To, int Peer);
  void *allocatePadded(bool IsOpenToHost,
                       function_ref<void *(int64_t)> Allocate);
  void fail();
  void end();

  ThreadTy *Thread = nullptr;
  union {
    HookedOperationTy Event;
  };
};

void *findAllocation(void *Buffer);

/// What the plugin gave for \p Buffer, which may have been padded.
inline void *getAllocation(void *Buffer) {
  return ActiveEngine ? findAllocation(Buffer) : Buffer;
}

/// Returns the size up to which allocations are to be pooled, so that padding
/// takes no buffer out of the pool. Zero stands for the default.
size_t widenPoolLimit(size_t Limit);

/// Returns whether this thread's operation is one of a check's own.
bool isInspecting();

bool offerLaunch(const void *Ident, int64_t Device, int32_t &NumTeams,
                 int32_t &NumThreads, const void *Key, void *Arguments,
                 const void *ReturnAddress);

/// Lets a cure change a launch. Returns true if the launch is to be refused, so
/// that the program runs the kernel on the host.
inline bool divertsToHost(const void *Ident, int64_t Device, int32_t &NumTeams,
                          int32_t &NumThreads, const void *Key, void *Arguments,
                          const void *ReturnAddress) {
  return ActiveEngine && offerLaunch(Ident, Device, NumTeams, NumThreads, Key,
                                     Arguments, ReturnAddress);
}

void setVariable(const void *Name);
void setKernel(const char *Name);

/// Names the variable of the copies and allocations that follow in this
/// construct.
inline void noteVariable(void *const *Names, int Index) {
  if (ActiveEngine)
    setVariable(Names ? Names[Index] : nullptr);
}

inline void noteKernel(const char *Name) {
  if (ActiveEngine)
    setKernel(Name);
}

/// Whether the user wants the operation in flight on this thread waited for.
bool isSelected();

/// As toString, and keeps the text for the report on this thread's operation.
std::string noteError(Error Err);

/// Reports a fault that a driver delivers on a thread of its own, before the
/// plugin aborts.
void reportDeviceFault(const Twine &Message);

/// Returns a path by which to load the host device's image in the file \p Path.
/// With the mode on the file is removed, and lives on only as long as the
/// process, for a crash or a search would leave one behind each time.
SmallString<32> adoptImageFile(const char *Path);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_PATCHED_HOOKS_H
