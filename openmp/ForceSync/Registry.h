//===- Registry.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Lasting copies of the program's locations and names, whose originals dlclose
// may free.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_FORCESYNC_REGISTRY_H
#define OMPSYNC_FORCESYNC_REGISTRY_H

#include "ForceSync/Symbolizer.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/StringSaver.h"

#include <atomic>
#include <mutex>

namespace llvm::omp::target::force_sync {

/// A construct or a call of the API.
struct SiteTy {
  /// To be read once IsLocated is set. A call starts out with only its address,
  /// since locating it takes a child process.
  LocationTy Location;
  std::atomic<bool> IsLocated{false};
  CodeAddressTy Address;
  bool IsCall = false;

  /// The WaitKindTy bits met here. IsListed is valid once any is set.
  std::atomic<uint8_t> SeenKinds{0};
  bool IsListed = true;

  std::atomic<bool> HasStayedDeferred{false};
  std::atomic<bool> HasFailed{false};
};

/// A variable or a kernel.
struct NameTy {
  StringRef Text;
  /// For a kernel, what its name says: the demangled function and the line.
  StringRef Function;
  unsigned Line = 0;
};

class RegistryTy {
public:
  /// One thread's memory of what it has looked up, so that a repeat takes no
  /// lock and reads no string.
  class CacheTy {
    friend RegistryTy;
    DenseMap<const void *, SiteTy *> Sites;
    DenseMap<const void *, const NameTy *> Names;
    unsigned Generation = 0;
  };

  explicit RegistryTy(StringRef Executable) : Executable(Executable) {}

  SiteTy &getConstruct(CacheTy &Cache, const char *Source);
  SiteTy &getCall(CacheTy &Cache, const void *ReturnAddress);
  SiteTy &getUnknownSite(CacheTy &Cache) { return getConstruct(Cache, ""); }

  /// Returns null for a variable that has no name.
  const NameTy *getVariable(CacheTy &Cache, const char *Text);
  const NameTy *getKernel(CacheTy &Cache, const char *Text);

  /// Sets the location of \p Site, unless that has been done.
  void locate(SiteTy &Site, SymbolizerTy &Symbolizer);

  /// Called when a library goes, since another may take its addresses.
  void forgetAddresses() { Generation.fetch_add(1, std::memory_order_relaxed); }

private:
  template <typename ValueTy, typename MakeTy>
  ValueTy *lookUp(CacheTy &Cache, DenseMap<const void *, ValueTy *> &Map,
                  const void *Address, MakeTy Make);
  SiteTy *addSite(const Twine &Key, CodeAddressTy Address, const char *Source);

  const StringRef Executable;
  std::atomic<unsigned> Generation{0};
  std::mutex Mutex;
  StringMap<SiteTy> Sites;
  StringMap<NameTy> Variables, Kernels;
  BumpPtrAllocator Allocator;
  UniqueStringSaver Strings{Allocator};
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_FORCESYNC_REGISTRY_H
