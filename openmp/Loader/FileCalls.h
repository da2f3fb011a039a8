//===- FileCalls.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Taking over the functions by which libc changes the file system.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_LOADER_FILECALLS_H
#define OMPSYNC_LOADER_FILECALLS_H

#include <link.h>

namespace llvm::omp::target::force_sync {

/// If \p Library is a part of the program's libc, makes it save each path
/// before it changes it. None of the library's code may have run yet.
void takeOverFileCalls(const link_map &Library);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_LOADER_FILECALLS_H
