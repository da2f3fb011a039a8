//===- Environment.h --------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The audit library's view of the environment.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_LOADER_ENVIRONMENT_H
#define OMPSYNC_LOADER_ENVIRONMENT_H

#include "Formats/CensusFolder.h"
#include "Loader/FixedText.h"
#include "Support/LoadedObject.h"

#include <unistd.h>

namespace llvm::omp::target::force_sync {

/// The value of a variable; empty if it is not set.
inline const char *getSetting(const char *Name) {
  for (char **Entry = environ; Entry && *Entry; ++Entry)
    if (const char *Rest = skipPrefix(*Entry, Name); Rest && *Rest == '=')
      return Rest + 1;
  return "";
}

/// Returns whether the census folder has a file of the name \p Request.
inline bool isRequested(const char *Request) {
  FixedTextTy Path;
  return Path.set(getSetting(CensusVariable)).Size &&
         !access(Path.add("/").add(Request), F_OK);
}

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_LOADER_ENVIRONMENT_H
