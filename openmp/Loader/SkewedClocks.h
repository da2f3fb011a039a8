//===- SkewedClocks.h -------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Clocks that are far off, so that each time, rate and date which a program
// prints differs from that of a plain run, however few digits it has.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_LOADER_SKEWEDCLOCKS_H
#define OMPSYNC_LOADER_SKEWEDCLOCKS_H

#include <link.h>

namespace llvm::omp::target::force_sync {

/// Skews the clocks of \p Program and of the libraries that it has loaded.
void skewClocks(const link_map &Program);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_LOADER_SKEWEDCLOCKS_H
