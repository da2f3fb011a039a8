//===- DeviceCallbacks.h ----------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Turns libomptarget's OMPT callbacks into events.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_INTERPOSER_DEVICECALLBACKS_H
#define OMPSYNC_INTERPOSER_DEVICECALLBACKS_H

#include "Support/Redirect.h"

namespace llvm::omp::target::force_sync {

/// Stands between libomptarget and libomp when they connect. We so get the
/// callbacks without being the process's OMPT tool, and pass them on to the
/// program's tool if it has one.
void wrapDeviceCallbacks(RuntimeLibraryTy &Libomp);

/// Whether libomptarget has asked for them.
bool hasDeviceCallbacks();

/// The number by which they mean the host.
void setHostDevice(int Number);

/// Whether any device but the host has been used.
bool mayQueueWork();

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_INTERPOSER_DEVICECALLBACKS_H
