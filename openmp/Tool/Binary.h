//===- Binary.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Reading the user's programs and libraries.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_BINARY_H
#define OMPSYNC_TOOL_BINARY_H

#include "Tool/Command.h"

namespace ompsync {

struct ImageTy {
  std::string Triple, Architecture;
  /// As the program hands it to the runtime.
  std::string Bytes;
};

std::vector<ImageTy> readImages(StringRef Path);

/// Whether the file has debug info of any level.
bool hasLineTables(StringRef Path);

/// The full path of the source \p File that was compiled into \p Module, or \p
/// File itself if it cannot be found. Clang records a path as it was given.
std::string findSource(StringRef File, StringRef Module);

/// Looks for \p Name as a shell would. Returns an empty path if it finds none.
std::string findProgram(StringRef Name);

} // namespace ompsync

#endif // OMPSYNC_TOOL_BINARY_H
