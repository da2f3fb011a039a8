//===- ImportWrappers.h -----------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Puts wrappers between the loaded objects and the functions that they import.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_IMPORTWRAPPERS_H
#define OMPSYNC_SUPPORT_IMPORTWRAPPERS_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringMap.h"

#include <atomic>

namespace llvm::omp::target::force_sync {

struct WrapperTy {
  void *Function;
  /// The function that was called before is stored here.
  void **Original;
};
using WrapperTableTy = StringMap<WrapperTy>;

/// This holds the function that the wrapper \p Function stands for.
template <auto Function> inline decltype(Function) OriginalOf = nullptr;
template <auto Function> WrapperTy makeWrapper() {
  return {reinterpret_cast<void *>(Function),
          reinterpret_cast<void **>(&OriginalOf<Function>)};
}

/// Looks a name up as the object that imports it would.
using SymbolFinderTy = function_ref<void *(const char *)>;

/// One of these remembers how far one table of wrappers has been put in place.
class ImportWrapperTy {
public:
  /// Returns whether any object has been loaded since the last call.
  bool takeHasNewObjects();
  void forgetObjects() { NumSeen = 0; }

  /// Wraps the imports of each object but our own. \p IsWanted is asked about
  /// an object, and \p Approve just before one of its imports is redirected.
  static void
  wrap(const WrapperTableTy &Table, function_ref<bool(StringRef Path)> IsWanted,
       function_ref<bool(StringRef Path, StringRef Name, SymbolFinderTy)>
           Approve = nullptr);

private:
  std::atomic<uint64_t> NumSeen{0};
};

/// Looks up now what the wanted objects would at its first call,
/// which takes the dynamic linker thousands of instructions.
void bindImportsEarly(function_ref<bool(StringRef Path)> IsWanted);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_IMPORTWRAPPERS_H
