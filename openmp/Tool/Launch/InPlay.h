//===- InPlay.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Whether a run says anything about synchronization.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_LAUNCH_INPLAY_H
#define OMPSYNC_TOOL_LAUNCH_INPLAY_H

#include "Formats/Census.h"
#include "Tool/Common/Command.h"

namespace ompsync {

/// Why the run of \p Census says nothing, if that is so.
std::optional<std::string> whyNotInPlay(const rt::CensusTy &Census);

/// Names an OpenMP runtime that is not served, and says what to use instead.
std::string explainForeign(const std::string &Library);

} // namespace ompsync

#endif // OMPSYNC_TOOL_LAUNCH_INPLAY_H
