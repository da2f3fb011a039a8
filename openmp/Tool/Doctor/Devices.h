//===- Devices.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Asking runtimes and drivers which devices they see.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_DOCTOR_DEVICES_H
#define OMPSYNC_TOOL_DOCTOR_DEVICES_H

#include "Tool/Common/Binary.h"

namespace ompsync {

/// How many devices the libomptarget at \p Runtime finds for \p Image; none if
/// it cannot be loaded or crashes. It is asked in a child process.
int countDevices(const std::string &Runtime, const ImageTy &Image);

struct CUDADriverTy {
  static constexpr int StubError = 34, NoDeviceError = 100;

  /// Empty if there is none of that name.
  std::string Path;
  /// The latest CUDA that it runs, such as 13000.
  int Version = 0;
  /// What cuInit returned, and the driver's words for that.
  int Error = 0;
  std::string ErrorText;
  /// Each as "name (sm_90)".
  WordsTy Devices;
};
CUDADriverTy askCUDADriver(const char *LibraryName);

/// What \p Command prints on stdout; empty if it cannot be run.
std::string captureOutput(const WordsTy &Command);

} // namespace ompsync

#endif // OMPSYNC_TOOL_DOCTOR_DEVICES_H
