//===- Fuzzer.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The libFuzzer targets, one for each parser. FUZZ_PARSER names the one to run;
// without it, all run.
//
//===----------------------------------------------------------------------===//

#include "Properties.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  static const llvm::StringRef Chosen = getenv("FUZZ_PARSER");
  for (const PropertyTy &Property : getProperties())
    if ((Chosen.empty() || Chosen == Property.Parser) &&
        !Property.Holds({Data, Size}))
      abort();
  return 0;
}
