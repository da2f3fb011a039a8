//===- StandInTool.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An OMPT tool that only keeps the interface open. libomp looks for a tool
// once, and may start before any offload code is loaded. `check` names this
// library for that case, and takes the interface over when it comes.
//
//===----------------------------------------------------------------------===//

#include "Formats/OMPT.h"

using namespace llvm::omp::target::force_sync;

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

ompt::LookupTy ompSyncKeptLookup;

ompt::ToolTy *ompt_start_tool(unsigned, const char *) {
  static ompt::ToolTy Tool{[](ompt::LookupTy Lookup, int, ompt::DataTy *) {
                             ompSyncKeptLookup = Lookup;
                             return 1;
                           },
                           [](ompt::DataTy *) {},
                           {}};
  return &Tool;
}

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
