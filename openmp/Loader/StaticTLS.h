//===- StaticTLS.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Making room for the static thread-local storage of a program's libraries.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_LOADER_STATICTLS_H
#define OMPSYNC_LOADER_STATICTLS_H

#include "Support/LoadedObject.h"

namespace llvm::omp::target::force_sync {

/// With an audit library, glibc lays that storage out before it has seen the
/// program's libraries, and leaves them only its spare room. If \p Library is
/// one too many, this starts the process again with more. So it must be called
/// before any of the program's code has run.
void reserveStaticTLS(const link_map &Library);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_LOADER_STATICTLS_H
