//===- StandIn.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What a child's kernel calls in place of libomp, and of the parts of libc that
// a device has too.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPLAY_CHILD_STANDIN_H
#define OMPSYNC_REPLAY_CHILD_STANDIN_H

#include "Replay/Child/Child.h"

#include "llvm/ADT/StringMap.h"

#include <vector>

namespace llvm::omp::target::force_sync::replay {

class StandInTableTy {
public:
  template <typename FunctionTy>
  void add(std::initializer_list<StringRef> Names, FunctionTy *Function) {
    for (const StringRef Name : Names)
      Functions[Name] = reinterpret_cast<uintptr_t>(Function);
  }
  /// Returns zero for a function that a child can call as it is.
  uintptr_t find(StringRef Name) const;

private:
  StringMap<uintptr_t> Functions;
};

/// This is the heap of a kernel in a child.
void *allocateForKernel(size_t Size, size_t Alignment);

void addRegionFunctions(StandInTableTy &Table);
void addLoopFunctions(StandInTableTy &Table);
void addLockFunctions(StandInTableTy &Table);
void addLibraryFunctions(StandInTableTy &Table);

/// This is what a replay needs to know of the loaded objects.
struct ProgramTy {
  std::vector<RedirectionTy> Redirections;
  /// The calls of those objects go through these tables.
  std::vector<RangeTy> ImportTables;
  /// These are the segments of all objects, in order.
  struct SegmentTy {
    RangeTy Range;
    bool IsExecutable, IsWritable;
    /// Its object uses OpenMP, and is not a part of the runtime.
    bool IsOfUser;
  };
  std::vector<SegmentTy> Segments;
  /// This is libatomic's code, whose accesses are atomic whatever they seem.
  RangeTy AtomicLibrary;
  uintptr_t HeapStart = UINTPTR_MAX;
  std::string VerbsLibrary;
  bool HasValgrind = false;

  /// Only the parent may call this.
  static ProgramTy read();
  const SegmentTy *findSegment(uintptr_t Address) const;
};

} // namespace llvm::omp::target::force_sync::replay

#endif // OMPSYNC_REPLAY_CHILD_STANDIN_H
