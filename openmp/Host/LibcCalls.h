//===- LibcCalls.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The table of LibcCalls.def, as data.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_HOST_LIBCCALLS_H
#define OMPSYNC_HOST_LIBCCALLS_H

#include <cstdint>

namespace llvm::omp::target::force_sync {

struct LibcCallTy {
  enum KindTy : uint8_t {
    Bytes,
    AllBytes,
    Items,
    Vector,
    Message,
    String,
    Points,
    MayUseAny,
    MovesAny,
    BeginsJob,
    BeginsJobs,
    SetsBuffer,
    EndsUse,
    BeginsRing,
  };

  const char *Name;
  KindTy Kind;
  uint8_t Arity;
  /// The function writes the caller's buffer.
  bool Fills = false;
  /// These are numbers of arguments, or -1.
  int8_t Buffer = -1, Count = -1, ItemSize = -1;
};

inline constexpr LibcCallTy LibcCalls[] = {
#define ROW(Name, Kind, ...) {#Name, LibcCallTy::Kind, __VA_ARGS__},
#define SENDS(Name, Arity, ...) ROW(Name, Bytes, Arity, false, __VA_ARGS__)
#define FILLS(Name, Arity, ...) ROW(Name, Bytes, Arity, true, __VA_ARGS__)
#define SENDS_ALL(Name, Arity, ...)                                            \
  ROW(Name, AllBytes, Arity, false, __VA_ARGS__)
#define FILLS_ALL(Name, Arity, ...)                                            \
  ROW(Name, AllBytes, Arity, true, __VA_ARGS__)
#define SENDS_ITEMS(Name, Arity, ...)                                          \
  ROW(Name, Items, Arity, false, __VA_ARGS__)
#define FILLS_ITEMS(Name, Arity, ...) ROW(Name, Items, Arity, true, __VA_ARGS__)
#define SENDS_VECTOR(Name, Arity) ROW(Name, Vector, Arity, false)
#define FILLS_VECTOR(Name, Arity) ROW(Name, Vector, Arity, true)
#define SENDS_MESSAGE(Name) ROW(Name, Message, 3, false)
#define FILLS_MESSAGE(Name) ROW(Name, Message, 3, true)
#define SENDS_STRING(Name, Arity) ROW(Name, String, Arity, false, 0)
#define POINTS(Name, Arity) ROW(Name, Points, Arity)
#define MAY_USE_ANY(Name, Arity) ROW(Name, MayUseAny, Arity)
#define MOVES_ANY(Name, Arity) ROW(Name, MovesAny, Arity)
#define BEGINS_JOB(Name, Fills) ROW(Name, BeginsJob, 1, Fills)
#define BEGINS_JOBS(Name) ROW(Name, BeginsJobs, 4)
#define SETS_BUFFER(Name, Arity, Count)                                        \
  ROW(Name, SetsBuffer, Arity, true, 1, Count)
#define ENDS_USE(Name) ROW(Name, EndsUse, 1)
#define BEGINS_RING(Name, Arity) ROW(Name, BeginsRing, Arity)
#include "Host/LibcCalls.def"
#undef ROW
#undef SENDS
#undef FILLS
#undef SENDS_ALL
#undef FILLS_ALL
#undef SENDS_ITEMS
#undef FILLS_ITEMS
#undef SENDS_VECTOR
#undef FILLS_VECTOR
#undef SENDS_MESSAGE
#undef FILLS_MESSAGE
#undef SENDS_STRING
#undef POINTS
#undef MAY_USE_ANY
#undef MOVES_ANY
#undef BEGINS_JOB
#undef BEGINS_JOBS
#undef SETS_BUFFER
#undef ENDS_USE
#undef BEGINS_RING
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_HOST_LIBCCALLS_H
