//===- SiteTable.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Lasting copies of the program's locations and names, whose originals dlclose
// may free.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CORE_SITETABLE_H
#define OMPSYNC_CORE_SITETABLE_H

#include "Support/Symbolizer.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/StringSaver.h"

#include <atomic>
#include <mutex>

namespace llvm::omp::target::force_sync {

struct MapListTy;

/// A construct or a call of the API.
struct SiteTy {
  /// To be read once IsLocated is set. A call, or a construct of flang, starts
  /// out with only its address, since locating it takes a child process.
  LocationTy Location;
  std::atomic<bool> IsLocated{false};
  CodeAddressTy Address;
  bool IsCall = false;
  /// flang tells these of a construct, whose code may have another line.
  std::atomic<unsigned> OwnLine{0}, OwnColumn{0};
  /// It is a memset, which copies from a buffer that the runtime makes.
  std::atomic<bool> HasOwnHostBuffer{false};

  /// The WaitKindTy bits met here. IsListed is valid once any is set.
  std::atomic<uint8_t> SeenKinds{0};
  bool IsListed = true, IsExcepted = false;

  std::atomic<bool> HasStayedDeferred{false};
  std::atomic<bool> HasFailed{false};
};

/// A variable or a kernel.
struct NameTy {
  StringRef Text;
  /// For a kernel, what its name says: the demangled function and the line.
  StringRef Function;
  unsigned Line = 0;
  /// For a variable, whether flang has named it.
  bool IsFortran = false;
};

class SiteTableTy {
public:
  /// One thread's memory of what it has looked up, so that a repeat takes no
  /// lock and reads no string.
  class CacheTy {
    friend SiteTableTy;
    DenseMap<const void *, SiteTy *> Sites;
    DenseMap<const void *, const NameTy *> Names;
    const char *LastText = nullptr;
    const NameTy *LastVariable = nullptr;
    unsigned Generation = 0;
  };

  SiteTableTy(StringRef Executable, const SymbolizerCommandTy &Command)
      : Executable(Executable), Symbolizer(Command) {}

  SiteTy &getConstruct(CacheTy &Cache, const char *Source);
  /// The site that is known by where its call returns to.
  SiteTy &getAt(CacheTy &Cache, const void *ReturnAddress, bool IsCall);
  SiteTy &getUnknownSite(CacheTy &Cache) { return getConstruct(Cache, ""); }

  /// Returns null for a variable that has no name.
  const NameTy *getVariable(CacheTy &Cache, const char *Text) {
    if (!Text)
      return nullptr;
    // A construct names a variable for each of its steps.
    if (Text != Cache.LastText ||
        Cache.Generation != Generation.load(std::memory_order_relaxed)) {
      Cache.LastVariable = findVariable(Cache, Text);
      Cache.LastText = Text;
    }
    return Cache.LastVariable;
  }
  /// As getVariable, if \p Cache knows the answer. This never takes a lock.
  std::optional<const NameTy *> recallVariable(const CacheTy &Cache,
                                               const char *Text) const {
    const auto Found = Cache.Names.find(Text);
    if (Text && (Found == Cache.Names.end() || Cache.Generation != Generation))
      return std::nullopt;
    return Text ? Found->second : nullptr;
  }
  /// That of a map clause's item, or of the variable that flang made it for.
  const NameTy *getItem(CacheTy &Cache, const MapListTy &Maps, size_t Index);
  const NameTy *getKernel(CacheTy &Cache, const void *Key,
                          function_ref<const char *()> GetText);

  /// The location of \p Site, found now if it is a call's.
  const LocationTy &locate(SiteTy &Site);
  CodeAddressTy findCode(const void *Address) const {
    return findModule(Address, Executable);
  }
  void symbolize(CodeAddressTy Address,
                 function_ref<void(const LocationTy &)> Visit);
  bool canLocateCalls() const { return Symbolizer.isAvailable(); }

  /// Called when a library goes, since another may take its addresses.
  void forgetAddresses() { Generation.fetch_add(1, std::memory_order_relaxed); }

private:
  template <typename ValueTy, typename MakeTy>
  ValueTy *lookUp(CacheTy &Cache, DenseMap<const void *, ValueTy *> &Map,
                  const void *Address, MakeTy Make);
  const NameTy *findVariable(CacheTy &Cache, const char *Text);
  SiteTy *addSite(const Twine &Key, CodeAddressTy Address, const char *Source,
                  bool IsCall);

  const StringRef Executable;
  /// It stays, since starting one takes a thousand times as long as asking it.
  SymbolizerTy Symbolizer;
  std::mutex SymbolizerMutex;
  std::atomic<unsigned> Generation{0};
  std::mutex Mutex;
  StringMap<SiteTy> Sites;
  StringMap<NameTy> Variables, Kernels;
  BumpPtrAllocator Allocator;
  UniqueStringSaver Strings{Allocator};
};

/// Returns "file:line:column", or how to get it.
std::string describe(const LocationTy &Location);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CORE_SITETABLE_H
