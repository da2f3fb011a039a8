//===- Diff.h ---------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Edits as a unified diff, and as lines of a report.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_FIX_DIFF_H
#define OMPSYNC_TOOL_FIX_DIFF_H

#include "Tool/Common/SourceFiles.h"

namespace ompsync::fix {

/// Each takes edits in the order of their files and lines.
std::string formatDiff(ArrayRef<EditTy> Edits);
std::string formatChangedLines(ArrayRef<EditTy> Edits);

/// Returns whether \p Text is a unified diff, and no more than that.
bool isDiff(StringRef Text);

} // namespace ompsync::fix

#endif // OMPSYNC_TOOL_FIX_DIFF_H
