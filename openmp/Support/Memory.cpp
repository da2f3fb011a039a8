//===- Memory.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Looking at the program's memory without a fault.
//
//===----------------------------------------------------------------------===//

#include "Support/Memory.h"
#include "Support/Lock.h"
#include "Support/ScopeExit.h"

#include "llvm/Support/SaveAndRestore.h"

#include <cerrno>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

namespace llvm::omp::target::force_sync {

/// The kernel reads the word or adds zero to it, and says if it could not.
static bool probe(uintptr_t Address, bool ForWriting) {
  const uintptr_t Word = Address & ~uintptr_t{3};
  uint32_t Unused = 0;
  const SaveAndRestore KeptErrno(errno);
  if (ForWriting)
    return syscall(SYS_futex, &Unused, FUTEX_WAKE_OP_PRIVATE, 0, 0, Word,
                   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
  return syscall(SYS_futex, Word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &Unused,
                 0) >= 0 ||
         errno == EAGAIN;
}

bool isReadable(uintptr_t Address) {
  LeafLockTy::assertNotHeld();
  return probe(Address, /*ForWriting=*/false);
}

bool isWritable(uintptr_t Address) {
  LeafLockTy::assertNotHeld();
  return probe(Address, /*ForWriting=*/true);
}

bool readSafely(RangeTy Range, void *To) {
  const iovec Local{To, Range.size()}, Remote{Range.getPointer(), Range.size()};
  // The id of the process would not do once its first thread has ended.
  const long Size = syscall(SYS_process_vm_readv, syscall(SYS_gettid), &Local,
                            1UL, &Remote, 1UL, 0UL);
  if (Size >= 0 || errno == EFAULT)
    return static_cast<size_t>(Size) == Range.size();
  // A container may forbid that call.
  const uintptr_t Page = getauxval(AT_PAGESZ);
  for (uintptr_t At = Range.Begin & -Page; At < Range.End; At += Page)
    if (!probe(At, /*ForWriting=*/false))
      return false;
  std::copy_n(static_cast<const volatile char *>(Range.getPointer()),
              Range.size(), static_cast<char *>(To));
  return true;
}

/// The file is opened each time, since the program may close any descriptor.
template <typename MoveTy>
static bool moveThroughSystem(RangeTy Range, MoveTy Move) {
  const int File = ::open("/proc/thread-self/mem", O_RDWR | O_CLOEXEC);
  if (File < 0)
    return false;
  const auto Close = atScopeExit([&] { ::close(File); });
  return Move(File, static_cast<off_t>(Range.Begin)) ==
         static_cast<ssize_t>(Range.size());
}

bool readClosed(RangeTy Range, char *To) {
  return moveThroughSystem(Range, [&](int File, off_t At) {
    return pread(File, To, Range.size(), At);
  });
}

bool writeClosed(RangeTy Range, const char *From) {
  return moveThroughSystem(Range, [&](int File, off_t At) {
    return pwrite(File, From, Range.size(), At);
  });
}

} // namespace llvm::omp::target::force_sync
