//===- InPlay.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Whether a run says anything about synchronization.
//
//===----------------------------------------------------------------------===//

#include "Tool/Launch/InPlay.h"
#include "Tool/Common/Console.h"

namespace ompsync {

std::optional<std::string> whyNotInPlay(const rt::CensusTy &Census) {
  if (Census.HasDeviceWork)
    return std::nullopt;
  std::string Reason;
  if (Census.HasProcessWithoutDevice)
    Reason = "no device fits the program's images, so it fell back to the host";
  else if (Census.HasStarted)
    Reason = "no kernel or copy reached a device; see OMP_TARGET_OFFLOAD and "
             "the program's if and device clauses";
  else if (StringRef(Census.ForeignRuntime).starts_with("libgomp"))
    Reason = "the program uses GCC's libgomp; build it with clang 19";
  else if (!Census.ForeignRuntime.empty())
    Reason = "the program uses " + quote(Census.ForeignRuntime) +
             " of another LLVM version; build it with clang 19";
  else
    Reason = "no process on this machine loaded it, so the program does not "
             "offload, or ran on other nodes only";
  return "the runtime never came into play: " + Reason +
         ". `omp-sync doctor PROGRAM` says more";
}

} // namespace ompsync
