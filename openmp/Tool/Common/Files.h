//===- Files.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Small helpers for files.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_COMMON_FILES_H
#define OMPSYNC_TOOL_COMMON_FILES_H

#include "Support/Files.h"
#include "Support/JSON.h"
#include "Support/Output.h"
#include "Tool/Common/Command.h"

namespace ompsync {

using rt::listFolder;
using rt::makeAbsolute;
using rt::parseObject;
using rt::readFile;

std::string joinPath(StringRef Folder, const Twine &Name);

/// Replaces the file whole or not at all.
Error writeFile(StringRef Path, StringRef Text);

/// Fills in the %p, %h and %r of a file's name.
std::string expandOutputName(const std::string &Pattern);

/// Where to write what the user wants at \p Path: there, unless that holds
/// something which is not ours. It fails now if writing would later.
Expected<std::string> chooseOutput(const std::string &Path,
                                   rt::IsOursTy IsOurs);
/// The same for JSON, which replaces no log.
Expected<std::string> chooseJSONOutput(const std::string &Path);

/// "cannot VERB PATH: CAUSE"
Error fileError(StringRef Verb, StringRef Path, std::error_code Cause);

} // namespace ompsync

#endif // OMPSYNC_TOOL_COMMON_FILES_H
