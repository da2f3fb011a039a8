//===- Fields.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A line of a program's output, as its words and the fields between them.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_COMPARE_FIELDS_H
#define OMPSYNC_TOOL_COMPARE_FIELDS_H

#include "Tool/Common/Command.h"

namespace ompsync {

/// This is a number, or something else that is printed in the place of one: a
/// time of day, a month, an address, or Fortran's stars.
struct FieldTy {
  StringRef Text = {};
  /// These are the texts between it and its neighbours.
  StringRef Before = {}, After = {};
  /// This is empty for whatever is no number.
  StringRef Mantissa = {};
  /// The second is the power of ten of its last digit.
  int Exponent = 0, LastPlace = 0;
  /// It has no point and no exponent, as a count does.
  bool IsWhole = false;

  /// Returns a NaN for whatever is no number.
  double getValue() const;
  /// Returns what its last digit stands for.
  double getUnit() const;

  /// These go by the words around it.
  bool looksLikeTime() const;
  bool isSurelyTime() const;
  bool looksLikeError() const;
  bool countsProcessors() const;
};

/// Returns whether \p Line is one like "Running on device 0".
bool saysWhereItRuns(StringRef Line);

struct ParsedLineTy {
  explicit ParsedLineTy(StringRef Line);

  /// This is the line with a mark for each field, and with no spaces.
  std::string Shape;
  SmallVector<FieldTy, 8> Fields;
};

} // namespace ompsync

#endif // OMPSYNC_TOOL_COMPARE_FIELDS_H
