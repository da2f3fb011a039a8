//===- Spelling.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Tells from the source whether a store is atomic.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPLAY_VERDICTS_SPELLING_H
#define OMPSYNC_REPLAY_VERDICTS_SPELLING_H

#include "Replay/Verdicts/Race.h"

#include "llvm/ADT/StringRef.h"

namespace llvm::omp::target::force_sync::replay {

/// \p Line and \p Column are those of the store in \p Source, counted from one.
SpellingTy findSpelling(StringRef Source, unsigned Line, unsigned Column,
                        bool IsFortran);

/// Returns whether the kernel whose directive is at \p Line asks which device
/// it is on. A compiler folds that call, so only the source shows it.
bool asksForDevice(StringRef Source, unsigned Line);

/// Returns `U` for `Grid->U[0:N]`, and nothing for the row of a table.
std::string getLastName(StringRef Variable);

/// Returns whether the access at \p Line and \p Column is to an element of
/// \p Name. It must be in the text of the kernel at \p KernelLine, which must
/// not make that name stand for other memory.
bool isSubscriptOf(StringRef Name, StringRef Source, unsigned KernelLine,
                   unsigned Line, unsigned Column, bool IsFortran);

} // namespace llvm::omp::target::force_sync::replay

#endif // OMPSYNC_REPLAY_VERDICTS_SPELLING_H
