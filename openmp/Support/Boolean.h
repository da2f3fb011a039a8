//===- Boolean.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The spellings of a boolean setting.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_BOOLEAN_H
#define OMPSYNC_SUPPORT_BOOLEAN_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

#include <optional>

namespace llvm::omp::target::force_sync {

/// Accepts what libomptarget's BoolEnvar accepts.
inline std::optional<bool> parseBool(StringRef Text) {
  static constexpr StringLiteral Words[] = {"0", "false", "off", "no",
                                            "1", "true",  "on",  "yes"};
  for (size_t I = 0; I < std::size(Words); ++I)
    if (Text.equals_insensitive(Words[I]))
      return I >= std::size(Words) / 2;
  return std::nullopt;
}

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_BOOLEAN_H
