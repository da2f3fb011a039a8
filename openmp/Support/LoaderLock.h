//===- LoaderLock.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Keeps signal handlers clear of the dynamic linker's lock. dl_iterate_phdr
// takes it, and so does each unwinder that was built for glibc before 2.35. Its
// holder may be waiting for the thread that has got the signal.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_LOADERLOCK_H
#define OMPSYNC_SUPPORT_LOADERLOCK_H

#include <link.h>

namespace llvm::omp::target::force_sync {

/// While one of these lives, listObjects reads the linker's list as a debugger
/// does. That is slower, and takes the lock only if an object cannot be read.
class WithoutLoaderLockTy {
public:
  WithoutLoaderLockTy();
  WithoutLoaderLockTy(const WithoutLoaderLockTy &) = delete;
  ~WithoutLoaderLockTy();
};

/// Does the work of dl_iterate_phdr.
int listObjects(int (*Visit)(dl_phdr_info *, size_t, void *), void *Data);

/// Makes the unwinder call that. A signal handler must not call this.
void redirectUnwinder();

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_LOADERLOCK_H
