//===- ShortSleep.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Some of libomp's tests sleep for a second in each of 250 tasks, only so that
// other threads get a turn. A hundredth of that does as well.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_UPSTREAM_SHORTSLEEP_H
#define OMPSYNC_UPSTREAM_SHORTSLEEP_H

#if __has_include("omp_testsuite.h")
#include "omp_testsuite.h"
#undef SLEEPTIME
#define SLEEPTIME 0.01
#endif

#endif // OMPSYNC_UPSTREAM_SHORTSLEEP_H
