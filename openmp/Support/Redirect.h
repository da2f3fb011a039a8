//===- Redirect.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Taking the calls that a program makes to a runtime that is already loaded.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_REDIRECT_H
#define OMPSYNC_SUPPORT_REDIRECT_H

#include "Support/LoadedObject.h"

#include "llvm/ADT/DenseMap.h"

namespace llvm::omp::target::force_sync {

/// One of the program's runtimes, which stays loaded from here on.
class RuntimeLibraryTy {
public:
  /// The library that holds \p Function.
  explicit RuntimeLibraryTy(const void *Function);

  const char *getPath() const { return Map->l_name; }

  /// Looks in the library and in those that it needs.
  void *find(const char *Name) const;

  /// Sends the calls of \p Name to \p Wrapper, and sets \p Original. Does
  /// nothing if the library has no such function.
  template <typename FunctionTy>
  void wrap(const char *Name, FunctionTy *Wrapper, FunctionTy *&Original) {
    Original = reinterpret_cast<FunctionTy *>(find(Name));
    if (Original)
      redirect(Name, reinterpret_cast<void *>(Wrapper));
  }

  /// Wrapping covers what is bound later; this covers what has been bound.
  /// Returns whether every call could be taken.
  bool rebindCallers();

private:
  void redirect(const char *Name, void *Wrapper);

  void *Handle = nullptr;
  link_map *Map = nullptr;
  DenseMap<uintptr_t, uintptr_t> Wrappers;
  bool HasFailed = false;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_REDIRECT_H
