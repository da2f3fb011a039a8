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

#ifndef OMPSYNC_FORCESYNC_HOOKS_H
#define OMPSYNC_FORCESYNC_HOOKS_H

#include "ForceSync/Operation.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Error.h"

#include <string>

namespace llvm::omp::target::force_sync {

class RuntimeTy;
struct ThreadTy;

/// Null while the mode is off, and in the child of a fork.
LLVM_LIBRARY_VISIBILITY extern RuntimeTy *ActiveRuntime;

/// Starts the mode if the environment asks for it and it has not been started.
void initialize();
void noteLibraryLoaded(int NumDevices);
void noteLibraryUnloaded();

/// The arrays that clang passes with a kernel.
struct KernelArgumentsTy {
  uint32_t Count = 0;
  void *const *Names = nullptr;
  const int64_t *Sizes = nullptr;
  const int64_t *Types = nullptr;
};

/// The construct or API call that a thread is in.
struct ContextTy {
  /// The construct's ident_t, or the call's return address.
  const void *Origin = nullptr;
  bool IsCall = false;
  /// Looked up at the first operation.
  SiteTy *Site = nullptr;
  const NameTy *Kernel = nullptr;
  const void *Variable = nullptr;
  KernelArgumentsTy Arguments;
};

/// The location string of an ident_t, which may be null.
const char *getSource(const void *Ident);

class ContextScope {
public:
  ContextScope(const ContextScope &) = delete;
  ~ContextScope() {
    if (Thread)
      leave();
  }

protected:
  ContextScope(const void *Origin, bool IsCall) {
    if (ActiveRuntime)
      enter(Origin, IsCall);
  }

private:
  void enter(const void *Origin, bool IsCall);
  void leave();

  ThreadTy *Thread = nullptr;
  ContextTy *Outer = nullptr;
  ContextTy Context;
};

/// Places the operations within it at a construct.
struct ConstructScope : ContextScope {
  explicit ConstructScope(const void *Ident)
      : ContextScope(Ident, /*IsCall=*/false) {}
};

/// Places the operations within it at the caller of an API function. Where one
/// such function calls another, the outermost caller counts.
struct CallScope : ContextScope {
  explicit CallScope(const void *ReturnAddress)
      : ContextScope(ReturnAddress, /*IsCall=*/true) {}
};

/// One call into the plugin, from before it is made until it has returned.
class OperationScope {
public:
  /// \p Queue is the field of the async info that the operation uses, if any.
  OperationScope(OperationKindTy Kind, int Device, void *const *Queue = nullptr,
                 int64_t Size = 0, int Peer = -1)
      : Queue(Queue) {
    if (ActiveRuntime)
      begin(Kind, Device, Size, Peer);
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

private:
  friend bool isSelected();
  friend std::string noteError(Error Err);

  void begin(OperationKindTy Kind, int Device, int64_t Size, int Peer);
  void fail();
  void end();

  void *const *Queue;
  ThreadTy *Thread = nullptr;
  OperationScope *Outer = nullptr;
  OperationTy Operation;
  std::string Message;
};

void setVariable(const void *Name);
void setKernel(const char *Name, const KernelArgumentsTy &Arguments);

/// Names the variable of the copies and allocations that follow in this
/// construct.
inline void noteVariable(void *const *Names, int Index) {
  if (ActiveRuntime)
    setVariable(Names ? Names[Index] : nullptr);
}

inline void noteKernel(const char *Name, const KernelArgumentsTy &Arguments) {
  if (ActiveRuntime)
    setKernel(Name, Arguments);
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

#endif // OMPSYNC_FORCESYNC_HOOKS_H
