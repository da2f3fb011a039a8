//===- Binary.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Reading the user's programs and libraries.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_COMMON_BINARY_H
#define OMPSYNC_TOOL_COMMON_BINARY_H

#include "Tool/Common/Command.h"

namespace ompsync {

struct ImageTy {
  std::string Triple, Architecture;
  /// As the program hands it to the runtime.
  std::string Bytes;
};

std::vector<ImageTy> readImages(StringRef Path);

bool exportsSymbol(StringRef Library, StringRef Name);

/// Whether the file has debug info of any level.
bool hasLineTables(StringRef Path);

/// The full paths that the source \p File of \p Modules may have, or \p File
/// itself if none is found. Clang records a path as it was given, so one name
/// can stand for files of several folders; those with OpenMP at \p Line count.
WordsTy findSources(StringRef File, unsigned Line,
                    ArrayRef<std::string> Modules);

enum class UseOfSourceTy : uint8_t {
  None,
  /// The line tables name the file, with this text's checksum or with none.
  Same,
  Other
};
UseOfSourceTy findUseOfSource(StringRef Module, StringRef Path, StringRef Text);

/// Looks for \p Name as a shell would. Returns an empty path if it finds none.
std::string findProgram(StringRef Name);

} // namespace ompsync

#endif // OMPSYNC_TOOL_COMMON_BINARY_H
