//===- Module.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Loads the images of the CUDA driver double, and runs their kernels.
//
//===----------------------------------------------------------------------===//

#include "Module.h"
#include "DeviceRuntime.h"

#include "Support/LoadedObject.h"

#include <csetjmp>
#include <csignal>
#include <cstring>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

// The linker defines this, as the header of the double's own file.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const Elf64_Ehdr __ehdr_start;

namespace cuda_double {

template <typename Ty> static Ty readAt(const char *Image, size_t Offset) {
  Ty Value;
  std::memcpy(&Value, Image + Offset, sizeof(Ty));
  return Value;
}

/// Loads the code under the header that it was linked with, and returns its base.
static char *loadAsHostCode(const char *Image, Elf64_Ehdr Header) {
  Header.e_ident[EI_ABIVERSION] = 0;
  Header.e_machine = __ehdr_start.e_machine;
  Header.e_flags = __ehdr_start.e_flags;
  const int File = memfd_create("kernels", MFD_CLOEXEC);
  const size_t Size =
      Header.e_shoff + size_t{Header.e_shnum} * Header.e_shentsize;
  const std::string Path = "/proc/self/fd/" + std::to_string(File);
  // A cure wraps these calls in the host's code, which a GPU's is no part of.
  std::string Copy(Image, Size);
  const std::string OfHost = "__kmpc_fork_";
  for (size_t At; (At = Copy.find(OfHost)) != std::string::npos;)
    Copy.replace(At, OfHost.size(), "__cuda_fork_");
  const bool IsWritten = write(File, Copy.data(), Size) >= 0 &&
                         pwrite(File, &Header, sizeof(Header), 0) >= 0;
  void *Library = IsWritten ? dlopen(Path.c_str(), RTLD_LAZY) : nullptr;
  link_map *Map;
  if (!Library || dlinfo(Library, RTLD_DI_LINKMAP, static_cast<void *>(&Map))) {
    fprintf(stderr, "cuda: cannot load an image: %s\n", dlerror());
    abort();
  }
  const llvm::omp::target::force_sync::LoadedObjectTy Object(*Map);
  Object.forEachImport([&](const char *Name, uintptr_t &Slot) {
    if (void *Own = findInDeviceRuntime(Name))
      Object.write(Slot, reinterpret_cast<uintptr_t>(Own));
  });
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<char *>(Map->l_addr);
}

ModuleTy::ModuleTy(const char *Image) {
  const auto Header = readAt<Elf64_Ehdr>(Image, 0);
  char *Base =
      Header.e_type == ET_DYN ? loadAsHostCode(Image, Header) : nullptr;
  auto GetSection = [&](size_t Index) {
    return readAt<Elf64_Shdr>(Image,
                              Header.e_shoff + Index * Header.e_shentsize);
  };
  for (size_t Index = 0; Index < Header.e_shnum; ++Index) {
    const Elf64_Shdr Table = GetSection(Index);
    for (size_t At = 0; Table.sh_type == SHT_SYMTAB && At < Table.sh_size;
         At += sizeof(Elf64_Sym)) {
      const auto Symbol = readAt<Elf64_Sym>(Image, Table.sh_offset + At);
      Symbols[Image + GetSection(Table.sh_link).sh_offset + Symbol.st_name] = {
          Base ? Base + Symbol.st_value : new char[Symbol.st_size](),
          Symbol.st_size, Base != nullptr};
    }
  }
}

SymbolTy *ModuleTy::find(const char *Name) {
  const auto Found = Symbols.find(Name);
  return Found == Symbols.end() ? nullptr : &Found->second;
}

static thread_local sigjmp_buf *KernelsExit;
static struct sigaction HostsAction;

static void handleFault(int Number, siginfo_t *Info, void *Context) {
  if (KernelsExit)
    siglongjmp(*KernelsExit, 1);
  if (HostsAction.sa_flags & SA_SIGINFO)
    return HostsAction.sa_sigaction(Number, Info, Context);
  sigaction(Number, &HostsAction, nullptr);
}

bool runKernel(const SymbolTy &Kernel, std::vector<void *> Arguments) {
  struct sigaction Action = {}, Now;
  Action.sa_sigaction = handleFault;
  Action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, nullptr, &HostsAction);
  sigaction(SIGSEGV, &Action, nullptr);
  sigjmp_buf Exit;
  KernelsExit = &Exit;
  const bool HasFaulted = sigsetjmp(Exit, 1);
  if (!HasFaulted)
    callWithWords(Kernel.Address, std::move(Arguments));
  KernelsExit = nullptr;
  // Another thread may have put in a handler of its own meanwhile.
  if (!sigaction(SIGSEGV, nullptr, &Now) && Now.sa_sigaction == handleFault)
    sigaction(SIGSEGV, &HostsAction, nullptr);
  return !HasFaulted;
}

} // namespace cuda_double
