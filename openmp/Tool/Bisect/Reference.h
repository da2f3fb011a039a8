//===- Reference.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The right result of a run: how it ends, its stdout, and the files that it
// writes.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_BISECT_REFERENCE_H
#define OMPSYNC_TOOL_BISECT_REFERENCE_H

#include "Tool/Compare/Expectation.h"

#include "llvm/Support/MemoryBuffer.h"

namespace ompsync {

/// This is a run whose outputs are the files Stem.stdout and Stem.files/*.
struct KeptRunTy {
  std::string Stem;
  /// This is such as "exit status 1", and empty for success.
  std::string Ending;
};

/// These are the runs with offload disabled, as in SamplesTy.
struct HostRunsTy {
  KeptRunTy Plain, Varied;
  std::optional<KeptRunTy> Skewed;
};

class ReferenceTy {
public:
  /// With \p Text, that is the whole reference, and the runs only show what may
  /// vary in it. It must outlive this.
  ReferenceTy(std::optional<StringRef> Text,
              const std::optional<HostRunsTy> &Runs, const RulesTy &Rules,
              bool ComparesFiles);

  /// Returns whether it would take a run with only its clocks skewed to tell
  /// times from rounding.
  bool isAmbiguous() const { return IsAmbiguous; }
  bool hasSkewedRun() const { return HasSkewedRun; }
  bool isRounded() const;
  const std::string &getEnding() const { return Ending; }

  /// The failure is a whole sentence.
  DifferenceTy compare(const KeptRunTy &Run, bool HasSeveralWriters) const;

  /// Returns lines that say what is compared, and what may vary.
  std::string describe() const;

  /// This starts the failure of a run whose stdout differs.
  static constexpr char Mismatch[] = "the output differs from the reference: ";

private:
  struct OutputTy {
    /// This is its path among the kept files, and empty for stdout.
    std::string Name;
    bool IsText = true;
    /// The digits in its name vary.
    bool IsRenamed = false;
    /// This is null if it cannot be compared.
    std::unique_ptr<ExpectationTy> Expectation;
  };
  void add(const std::string &Name, std::optional<StringRef> Text,
           const HostRunsTy &Runs, const RulesTy &Rules);

  std::string Ending;
  bool IsFromHost, HasSkewedRun, IsAmbiguous = false;
  std::vector<std::unique_ptr<MemoryBuffer>> Buffers;
  std::vector<OutputTy> Outputs;
  unsigned NumRenamed = 0;
};

} // namespace ompsync

#endif // OMPSYNC_TOOL_BISECT_REFERENCE_H
