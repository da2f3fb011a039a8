//===- CallStacks.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The program's call stacks, each kept once.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CORE_CALLSTACKS_H
#define OMPSYNC_CORE_CALLSTACKS_H

#include "Core/SiteTable.h"
#include "Formats/Findings.h"
#include "Support/Range.h"
#include "Support/Stack.h"

#include <map>

namespace llvm::omp::target::force_sync {

struct CallStackTy {
  std::vector<const void *> Addresses;
  /// Filled in by resolve.
  std::optional<std::vector<FrameTy>> Frames;
};

/// A construct, an API call or a statement of the host, as it was reached.
struct PlaceTy {
  /// It is null for the host.
  SiteTy *Site = nullptr;
  CallStackTy *Stack = nullptr;
  const NameTy *Kernel = nullptr;
};

/// Where a frame keeps its return address, and the word that it has put there.
struct ReturnTy {
  const uintptr_t *Slot = nullptr;
  uintptr_t Word = 0;
};

/// The frame that a local variable is in, as what shows that it is still there.
struct OwnerTy {
  ReturnTy Return;
  /// The call that made it, and the stack pointer at that call.
  const void *Call = nullptr;
  uintptr_t CallerPointer = 0;
  RangeTy ThreadStack;
  /// Its place in the stack that it was found in.
  size_t Depth = 0;

  /// Returns whether it was a local, and its function has returned.
  bool hasReturned() const;
  /// Returns whether \p Stack is of the owner's thread, and lacks the owner.
  /// That shows before the return address is overwritten.
  bool isMissingFrom(const StackTy &Stack) const;
};

/// A stack as a thread has it now.
struct LiveStackTy {
  CallStackTy *Stack = nullptr;
  std::vector<uintptr_t> StackPointers;
  /// For each frame, this is how its callee returns to it, where that is known.
  std::vector<ReturnTy> Returns;
  RangeTy ThreadStack;

  bool contains(uintptr_t Address) const {
    return !StackPointers.empty() && StackPointers.front() <= Address &&
           Address < StackPointers.back();
  }
  OwnerTy findOwner(uintptr_t Address) const;
};

/// Returns whether \p Frame is of the system's headers, or has no line.
bool isInLibrary(const FrameTy &Frame);

class CallStackTableTy {
public:
  explicit CallStackTableTy(SiteTableTy &Sites) : Sites(Sites) {}

  /// The calling thread's stack. If it has been at \p Key with this stack
  /// before, that takes one comparison a frame and no unwinding.
  std::shared_ptr<const LiveStackTy> capture(const void *Key);

  CallStackTy &intern(ArrayRef<const void *> Addresses);
  /// Some accesses are seen only when the next instruction is about to run. So
  /// unless it is zero, \p Instruction replaces the innermost frame.
  CallStackTy &intern(const StackTy &Stack, uintptr_t Instruction);

  /// The statement of the host that \p Stack is at, with its callers. Frames of
  /// the system's headers are passed over.
  SideTy describeHost(CallStackTy &Stack);

  /// The frames of the user's code, with those that were inlined, up to main.
  const std::vector<FrameTy> &resolve(CallStackTy &Stack);

  /// Those frames that called the function which has \p Site.
  std::vector<FrameTy> getCallers(CallStackTy &Stack, SiteTy &Site);

private:
  SiteTableTy &Sites;
  std::mutex Mutex;
  std::map<std::vector<const void *>, CallStackTy> Stacks;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CORE_CALLSTACKS_H
