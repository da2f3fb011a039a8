//===- Guardian.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A process that cleans up after a search which is killed outright.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_BISECT_GUARDIAN_H
#define OMPSYNC_TOOL_BISECT_GUARDIAN_H

#include "Tool/Common/Command.h"

#include <sys/types.h>

namespace ompsync {

/// A launcher needs this long to end its remote ranks and remove its files.
constexpr double GraceSeconds = 3;

class GuardianTy {
public:
  /// If we die, the guardian ends the job and each process whose census folder
  /// starts with \p CensusPrefix, and then calls \p CleanUp. Of our descriptors
  /// it has only \p KeptFile. We must not be a subreaper yet.
  GuardianTy(const std::string &CensusPrefix, int KeptFile,
             function_ref<void()> CleanUp);
  GuardianTy(const GuardianTy &) = delete;
  ~GuardianTy();

  /// Names the leader of the job in progress, or with 0 says that there is
  /// none.
  void setJob(pid_t Leader) const;

private:
  int Socket = -1;
};

} // namespace ompsync

#endif // OMPSYNC_TOOL_BISECT_GUARDIAN_H
