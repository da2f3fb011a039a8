//===- DeviceAccess.h -------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The functions of libomptarget by which the engine looks at a device.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CORE_DEVICEACCESS_H
#define OMPSYNC_CORE_DEVICEACCESS_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <cstddef>

namespace llvm::omp::target::force_sync {

struct DeviceAccessTy {
  int (*Copy)(void *To, const void *From, size_t Size, size_t ToOffset,
              size_t FromOffset, int ToDevice, int FromDevice);
  void *(*GetMappedPointer)(const void *Host, int Device);
  int (*GetHostNumber)();
  void (*Update)(void *Location, int64_t Device, int32_t NumItems, void *Bases,
                 void *Pointers, void *Sizes, void *Types, void *Names,
                 void *Mappers);
  /// Returns whether LIBOMPTARGET_INFO has each copy described. That takes the
  /// lock that the making of a mapping holds. It is null if our own copies are
  /// never described.
  bool (*AreCopiesDescribed)();

  /// Looks each one up by its name. Returns whether all are there.
  bool bind(function_ref<void *(const char *)> Find) {
    Copy = reinterpret_cast<decltype(Copy)>(Find("omp_target_memcpy"));
    GetMappedPointer = reinterpret_cast<decltype(GetMappedPointer)>(
        Find("omp_get_mapped_ptr"));
    GetHostNumber = reinterpret_cast<decltype(GetHostNumber)>(
        Find("omp_get_initial_device"));
    Update = reinterpret_cast<decltype(Update)>(
        Find("__tgt_target_data_update_mapper"));
    return Copy && GetMappedPointer && GetHostNumber && Update;
  }
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CORE_DEVICEACCESS_H
