//===- CensusFolder.h -------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The names by which omp-sync and the processes that it starts meet.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_FORMATS_CENSUSFOLDER_H
#define OMPSYNC_FORMATS_CENSUSFOLDER_H

namespace llvm::omp::target::force_sync {

/// Names the folder in which omp-sync collects what each process has met.
constexpr char CensusVariable[] = "OMP_SYNC_CENSUS";

/// A file of this name in that folder asks for the line of each site.
constexpr char CensusLinesRequest[] = "lines-wanted";
/// With this one, a nowait that is delayed is waited for all the same.
constexpr char CensusControlRequest[] = "control-wanted";
/// With this one, the program's runtimes are left as they are.
constexpr char CensusUntouchedRequest[] = "untouched-wanted";
/// With these, the program's clocks are skewed, and its arithmetic rounds up.
constexpr char CensusSkewRequest[] = "skew-wanted",
               CensusRoundingRequest[] = "rounding-wanted";

/// Ends the name of an empty file there that stands for a runtime which was
/// left alone.
constexpr char CensusForeignSuffix[] = ".foreign";

/// A process that cannot go on writing its file renames it, which takes no
/// room. It appends this, and then the number of the error.
constexpr char CensusFailureSuffix[] = ".failed-";

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_FORMATS_CENSUSFOLDER_H
