//===- Detached.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Starting a helper program that the process never hears of.
//
//===----------------------------------------------------------------------===//

#include "Support/Detached.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/// As clone, which the sanitizers take for a fork.
extern "C" int __clone(int (*)(void *), void *Stack, int Flags, void *Data,
                       ...);

namespace llvm::omp::target::force_sync {

namespace {
struct DetachedStartTy {
  char *const *Arguments, *const *Environment;
  int Socket;
  char *Stack;
};
} // namespace

/// Unlike fork, this runs no handlers and copies no memory.
static constexpr int SharingMemory = CLONE_VM | CLONE_VFORK;

/// It shares our memory, so it makes only system calls.
[[clang::no_sanitize("address", "thread")]] static int
becomeHelper(void *Data) {
  const auto &Launch = *static_cast<const DetachedStartTy *>(Data);
  const long End =
      syscall(SYS_fcntl, Launch.Socket, F_DUPFD, STDERR_FILENO + 1);
  syscall(SYS_dup3, End, STDIN_FILENO, 0);
  syscall(SYS_dup3, End, STDOUT_FILENO, 0);
  syscall(SYS_close, STDERR_FILENO);
  syscall(SYS_openat, AT_FDCWD, "/dev/null", O_WRONLY);
  // Whoever reads one of the program's pipes waits for all its writers to end.
  constexpr long CloseRange = 436;
  if (rlimit Limit; syscall(CloseRange, STDERR_FILENO + 1, ~0U, 0) &&
                    !getrlimit(RLIMIT_NOFILE, &Limit))
    for (rlim_t File = STDERR_FILENO + 1;
         File < std::min<rlim_t>(Limit.rlim_cur, 65536); ++File)
      syscall(SYS_close, File);
  syscall(SYS_execve, Launch.Arguments[0], Launch.Arguments,
          Launch.Environment);
  return 127;
}

/// A child that has called exec always signals its parent. This one is that
/// parent, and ends at once.
[[clang::no_sanitize("address", "thread")]] static int
startAndLeave(void *Data) {
  return __clone(becomeHelper, static_cast<DetachedStartTy *>(Data)->Stack,
                 SharingMemory | SIGCHLD, Data) < 0;
}

bool startDetached(char *const *Arguments, char *const *Environment,
                   int Socket) {
  constexpr size_t StackSize = 65536;
  auto *Stacks =
      static_cast<char *>(mmap(nullptr, 2 * StackSize, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0));
  if (Stacks == MAP_FAILED)
    return false;
  // The program's handlers must not run in them. The helper keeps this mask,
  // and so outlives a Ctrl-C that the program does; it ends with its input.
  sigset_t All, Mask;
  sigfillset(&All);
  pthread_sigmask(SIG_SETMASK, &All, &Mask);
  DetachedStartTy Launch{Arguments, Environment, Socket, Stacks + StackSize};
  char *const Top = Stacks + 2 * StackSize;
  int Child = __clone(startAndLeave, Top, SharingMemory, &Launch);
  // qemu-user cannot make a child that ends without a signal.
  if (Child < 0 && errno == EINVAL)
    Child = __clone(startAndLeave, Top, SharingMemory | SIGCHLD, &Launch);
  int Status = 0;
  if (Child > 0)
    waitpid(Child, &Status, __WALL);
  pthread_sigmask(SIG_SETMASK, &Mask, nullptr);
  munmap(Stacks, 2 * StackSize);
  return Child > 0 && Status == 0;
}

} // namespace llvm::omp::target::force_sync
