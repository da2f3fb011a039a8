//===- Expectation.h --------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What one output of a run must be like, and how it may vary. Runs on the host
// show that: a field is a time if it moves with the clocks, and is compared as
// loosely as other rounding moves it.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_COMPARE_EXPECTATION_H
#define OMPSYNC_TOOL_COMPARE_EXPECTATION_H

#include "Tool/Common/Command.h"

#include "llvm/Support/Regex.h"

#include <memory>
#include <optional>

namespace ompsync {

/// This is the same output of up to three runs on the host.
struct SamplesTy {
  StringRef Plain;
  /// This run had its clocks skewed and its rounding changed.
  StringRef Varied;
  /// This one had only its clocks skewed.
  std::optional<StringRef> Skewed;
};

struct RulesTy {
  /// The user's ratio holds for all numbers, in the place of what is learnt of
  /// rounding.
  std::optional<double> Tolerance;
  /// Otherwise this one holds for numbers with a fraction.
  double LeastRatio = SingleRounding;
  const Regex *IgnoredLines = nullptr;
  /// The reference has been computed by another kind of processor.
  bool IsFromElsewhere = true;
  /// No run has had its clocks skewed, so a time is known by the words at it.
  bool GuessesTimes = false;

  static constexpr double SingleRounding = 1e-6;
  /// Another order or another instruction may move a number this many times as
  /// far as rounding up has.
  static constexpr double Margin = 4;
  /// Skewed clocks move a number by more than this much of its size.
  static constexpr double SmallMove = 1e-4;
};

/// Each of these shows the first difference of its kind, or is empty.
struct DifferenceTy {
  std::string Failure;
  /// These were not taken for a failure.
  std::string Rounding, Varying;
};

struct VariationTy {
  /// These count the numbers of a text, or the bytes of other data.
  size_t NumParts = 0, NumFree = 0;
  /// These show what may vary freely, and what may by rounding.
  WordsTy Free, Rounded;
  /// It would take a run with only its clocks skewed to tell which is which.
  bool IsAmbiguous = false;
};

class ExpectationTy {
public:
  virtual ~ExpectationTy() = default;
  /// The lines of \p Output may be in any order if it \p HasSeveralWriters.
  virtual DifferenceTy compare(StringRef Output,
                               bool HasSeveralWriters) const = 0;

  VariationTy Variation;
};

/// The texts that these are given must outlive what they return.
std::unique_ptr<ExpectationTy>
expectText(StringRef Reference, const std::optional<SamplesTy> &Samples,
           const RulesTy &Rules);
/// The plain sample is the reference. This returns null if the size varies
/// by more than rounding.
std::unique_ptr<ExpectationTy> expectData(const SamplesTy &Samples,
                                          const RulesTy &Rules);
bool isText(StringRef Bytes);

} // namespace ompsync

#endif // OMPSYNC_TOOL_COMPARE_EXPECTATION_H
