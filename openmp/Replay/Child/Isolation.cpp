//===- Isolation.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Keeps a child from changing anything that the program or its user can see.
//
//===----------------------------------------------------------------------===//

#include "Replay/Child/Isolation.h"
#include "Replay/Child/Child.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace llvm::omp::target::force_sync::replay {

static MappingTy parseMapping(StringRef Line) {
  MappingTy Mapping = {};
  Line.consumeInteger(16, Mapping.Range.Begin);
  Line.consume_front("-");
  Line.consumeInteger(16, Mapping.Range.End);
  const StringRef Rights = Line.substr(1, 4);
  Mapping.IsWritable = Rights.contains('w');
  Mapping.IsExecutable = Rights.contains('x');
  Mapping.IsShared = Rights.contains('s');
  Mapping.Name = Line.substr(Line.find_first_of("/["));
  return Mapping;
}

bool forEachMapping(function_ref<void(const MappingTy &)> Visit) {
  const int File = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
  if (File < 0)
    return false;
  char Text[4096], Line[192];
  size_t Length = 0;
  ssize_t Count;
  while ((Count = read(File, Text, sizeof(Text))) > 0)
    for (const char Letter : StringRef(Text, Count))
      if (Letter == '\n')
        Visit(parseMapping({Line, std::exchange(Length, 0)}));
      else if (Length < sizeof(Line))
        Line[Length++] = Letter;
  close(File);
  return Count == 0;
}

static void closeDescriptors() {
  constexpr long CloseRange = 436;
  const unsigned Kept = Child.Socket;
  if ((!Kept || !syscall(CloseRange, 0U, Kept - 1, 0U)) &&
      !syscall(CloseRange, Kept + 1, ~0U, 0U))
    return;
  rlimit Limit = {};
  getrlimit(RLIMIT_NOFILE, &Limit);
  for (unsigned File = 0; File < Limit.rlim_cur; ++File)
    if (File != Kept)
      close(static_cast<int>(File));
}

static bool dropSharedMemory() {
  bool IsDropped = true;
  const bool IsRead = forEachMapping([&](const MappingTy &Mapping) {
    // Steps on some processors need their two views of one memory.
    if (!Mapping.IsShared ||
        Mapping.Name.starts_with("/memfd:omp-sync-steps") ||
        (Mapping.Range & Child.Space->getExtent()))
      return;
    IsDropped &=
        mmap(Mapping.Range.getPointer(), Mapping.Range.size(), PROT_NONE,
             MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
             0) != MAP_FAILED;
  });
  return IsRead && IsDropped;
}

bool leaveParent(int Parent) {
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != Parent)
    return false;
  closeDescriptors();
  // If memory runs out, the system is to kill the child and not the program.
  if (const int File = open("/proc/self/oom_score_adj", O_WRONLY); File >= 0) {
    [[maybe_unused]] const ssize_t Count = write(File, "1000", 4);
    close(File);
  }
  const rlimit Nothing = {};
  return dropSharedMemory() && !prctl(PR_SET_DUMPABLE, 0) &&
         !setrlimit(RLIMIT_CORE, &Nothing) &&
         !setrlimit(RLIMIT_NOFILE, &Nothing);
}

bool forbidSystemCalls() {
  // The only descriptor is the socket, so the first three reach nothing else.
  static constexpr uint32_t Allowed[] = {
      SYS_read,          SYS_write,           SYS_mmap,
      SYS_mprotect,      SYS_munmap,          SYS_brk,
      SYS_rt_sigreturn,  SYS_rt_sigprocmask,  SYS_exit_group,
      SYS_clock_gettime, SYS_gettimeofday,    SYS_getpid,
      SYS_gettid,        SYS_process_vm_readv};
  constexpr uint8_t Count = std::size(Allowed);
  FixedListTy<sock_filter, Count + 8> Filter;
  constexpr uint16_t Load = BPF_LD | BPF_W | BPF_ABS,
                     JumpIfEqual = BPF_JMP | BPF_JEQ | BPF_K;
  Filter.add({Load, 0, 0, offsetof(seccomp_data, arch)});
  Filter.add({JumpIfEqual, 0, Count + 4, arch::SystemCallConvention});
  Filter.add({Load, 0, 0, offsetof(seccomp_data, nr)});
  for (uint8_t I = 0; I < Count; ++I)
    Filter.add(
        {JumpIfEqual, static_cast<uint8_t>(Count + 3 - I), 0, Allowed[I]});
  // This is how isReadable asks. To wait for a lock would never end.
  Filter.add({JumpIfEqual, 0, 2, SYS_futex});
  Filter.add({Load, 0, 0, offsetof(seccomp_data, args[1])});
  Filter.add({JumpIfEqual, 1, 0, FUTEX_CMP_REQUEUE_PRIVATE});
  Filter.add({BPF_RET | BPF_K, 0, 0, SECCOMP_RET_TRAP});
  Filter.add({BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW});
  const sock_fprog Program{Count + 8, Filter.begin()};
  // An emulator has no filters. The child can still open no file there.
  return !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
         (!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &Program) ||
          errno == EINVAL);
}

} // namespace llvm::omp::target::force_sync::replay
