//===- Location.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A place in the source.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_LOCATION_H
#define OMPSYNC_SUPPORT_LOCATION_H

#include "llvm/ADT/StringRef.h"

namespace llvm::omp::target::force_sync {

struct LocationTy {
  StringRef File;
  StringRef Function;
  unsigned Line = 0;
  unsigned Column = 0;

  bool isKnown() const { return Line != 0 && !File.empty(); }
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_LOCATION_H
