//===- Rules.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// One rule for each cause. A rule fails, with a reason for the user, unless it
// is sure of its changes.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_FIX_RULES_H
#define OMPSYNC_TOOL_FIX_RULES_H

#include "Tool/Fix/Changes.h"
#include "Tool/Fix/Program.h"

namespace ompsync::fix {

struct PlanTy {
  /// What to do, in words. These hold even if the rule fails.
  std::string Advice;
  ChangesTy Changes;
};

/// \p Races are those of \p Nowait. With none, it waits right after that.
Error planWait(ProgramTy &Program, const rt::SideTy &Nowait,
               ArrayRef<const rt::FindingRecordTy *> Races, PlanTy &Plan);

/// A copy between the host and the device that the program lacks.
struct MissingCopyTy {
  bool IsUpload;
  /// As the runtime names it.
  std::string Variable;
  /// The kernel that reads the old bytes, or that wrote the new ones.
  rt::SideTy Kernel;
  /// Where it was mapped, or else last copied.
  rt::FrameTy Origin;
  /// The statement that wrote the new bytes, or that reads the old ones.
  std::optional<rt::SideTy> Host;
  /// Whether a search has shown that a copy beside the kernel ends the failure.
  bool IsProved = false;
  /// The mapping is known to have ended before the host's statement.
  bool IsReleased = false;
};
Error planCopy(ProgramTy &Program, const MissingCopyTy &Copy, PlanTy &Plan);

Error planKernelRace(ProgramTy &Program, const rt::FindingRecordTy &Race,
                     PlanTy &Plan);

} // namespace ompsync::fix

#endif // OMPSYNC_TOOL_FIX_RULES_H
