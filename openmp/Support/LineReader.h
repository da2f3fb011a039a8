//===- LineReader.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Reads text a line at a time in bounded memory, as any editor may have saved
// it.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_LINEREADER_H
#define OMPSYNC_SUPPORT_LINEREADER_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

#include <istream>

namespace llvm::omp::target::force_sync {

/// \p Visit is given each line as UTF-8, its number, and whether a line end
/// followed it. The text may be UTF-8 or UTF-16, with LF, CR LF or CR. It stops
/// at the first error, which is returned behind "NUMBER: ".
Error forEachLine(
    std::istream &Input, size_t MaxLineSize,
    function_ref<Error(StringRef Line, uint64_t Number, bool IsWhole)> Visit);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_LINEREADER_H
