//===- Files.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Small helpers for files.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_FILES_H
#define OMPSYNC_TOOL_FILES_H

#include "Tool/Command.h"

#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

namespace ompsync {

std::string joinPath(StringRef Folder, const Twine &Name);

/// The paths in \p Folder, sorted; none if it cannot be read.
WordsTy listFolder(StringRef Folder);

/// The file's contents, mapped if it is large; empty if it cannot be read.
std::unique_ptr<MemoryBuffer> readFile(const Twine &Path);

/// Replaces the file whole or not at all.
Error writeFile(StringRef Path, function_ref<Error(raw_ostream &)> Write);
Error writeFile(StringRef Path, StringRef Text);

/// "cannot VERB PATH: CAUSE"
Error fileError(StringRef Verb, StringRef Path, std::error_code Cause);

/// Returns nothing if \p Line is not a whole JSON object.
std::optional<json::Object> parseObject(StringRef Line);

} // namespace ompsync

#endif // OMPSYNC_TOOL_FILES_H
