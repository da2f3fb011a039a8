//===- SiteTable.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Lasting copies of the program's locations and names.
//
//===----------------------------------------------------------------------===//

#include "Core/SiteTable.h"
#include "Core/CompilerNames.h"
#include "Core/Events.h"
#include "Support/Files.h"
#include "Support/Text.h"

#include "llvm/ADT/Twine.h"
#include "llvm/Demangle/Demangle.h"

namespace llvm::omp::target::force_sync {

template <typename ValueTy, typename MakeTy>
ValueTy *SiteTableTy::lookUp(CacheTy &Cache,
                             DenseMap<const void *, ValueTy *> &Map,
                             const void *Address, MakeTy Make) {
  if (unsigned Now = Generation.load(std::memory_order_relaxed);
      LLVM_UNLIKELY(Cache.Generation != Now)) {
    Cache.Sites.clear();
    Cache.Names.clear();
    Cache.LastText = nullptr;
    Cache.Generation = Now;
  }
  if (auto Found = Map.find(Address); LLVM_LIKELY(Found != Map.end()))
    return Found->second;
  return Map[Address] = Make();
}

SiteTy *SiteTableTy::addSite(const Twine &Key, CodeAddressTy Address,
                             const char *Source, bool IsCall) {
  // A library may have been opened by a relative path.
  const std::string Module =
      Address.Module.empty() ? "" : makeAbsolute(Address.Module);
  std::lock_guard Lock(Mutex);
  auto [Entry, IsNew] = Sites.try_emplace(Key.str());
  SiteTy &Site = Entry->second;
  if (IsNew) {
    Site.Address = {Strings.save(Module), Address.Offset};
    Site.IsCall = IsCall;
    if (Source) {
      Site.Location = parseSourceLocation(Entry->first());
      Site.IsLocated = true;
    }
  }
  return &Site;
}

SiteTy &SiteTableTy::getConstruct(CacheTy &Cache, const char *Source) {
  return *lookUp(Cache, Cache.Sites, Source, [&] {
    return addSite(Source, findModule(Source, Executable), Source,
                   /*IsCall=*/false);
  });
}

SiteTy &SiteTableTy::getAt(CacheTy &Cache, const void *ReturnAddress,
                           bool IsCall) {
  return *lookUp(Cache, Cache.Sites, ReturnAddress, [&] {
    // The byte before belongs to the call; the one after may be another line's.
    CodeAddressTy Call =
        findModule(static_cast<const char *>(ReturnAddress) - 1, Executable);
    return addSite(Call.Module + "+" + Twine(Call.Offset), Call, nullptr,
                   IsCall);
  });
}

const NameTy *SiteTableTy::findVariable(CacheTy &Cache, const char *Text) {
  return lookUp(Cache, Cache.Names, Text, [&]() -> const NameTy * {
    StringRef Name = parseVariableName(Text);
    if (Name.empty())
      return nullptr;
    std::lock_guard Lock(Mutex);
    auto [Entry, IsNew] = Variables.try_emplace(Name);
    // A global has its symbol's name.
    if (IsNew) {
      Entry->second.Text = Name.starts_with("_Z")
                               ? Strings.save(demangle(Name))
                               : describeFunction(Entry->first());
      Entry->second.IsFortran = isFortranVariable(Text);
    }
    return &Entry->second;
  });
}

const NameTy *SiteTableTy::getItem(CacheTy &Cache, const MapListTy &Maps,
                                   size_t Index) {
  const NameTy *Own = getVariable(Cache, Maps.getName(Index));
  return Own ? Own : getVariable(Cache, Maps.getOwnersName(Index));
}

const NameTy *SiteTableTy::getKernel(CacheTy &Cache, const void *Key,
                                     function_ref<const char *()> GetText) {
  return lookUp(Cache, Cache.Names, Key, [&]() -> const NameTy * {
    const char *Text = GetText();
    if (!Text)
      return nullptr;
    std::lock_guard Lock(Mutex);
    auto [Entry, IsNew] = Kernels.try_emplace(Text);
    if (IsNew) {
      KernelNameTy Parts =
          parseKernelName(Text).value_or(KernelNameTy{Text, 0});
      Entry->second = {Entry->first(),
                       Strings.save(demangle(describeFunction(Parts.Function))),
                       Parts.Line};
    }
    return &Entry->second;
  });
}

void SiteTableTy::symbolize(CodeAddressTy Address,
                            function_ref<void(const LocationTy &)> Visit) {
  std::lock_guard Conversation(SymbolizerMutex);
  if (Symbolizer.hasFailed())
    Symbolizer.stop();
  Symbolizer.symbolize(Address, Visit);
}

const LocationTy &SiteTableTy::locate(SiteTy &Site) {
  if (Site.IsLocated)
    return Site.Location;
  symbolize(Site.Address, [&](const LocationTy &Frame) {
    std::lock_guard Lock(Mutex);
    if (!Site.IsLocated)
      Site.Location = {Strings.save(Frame.File),
                       Strings.save(describeFunction(Frame.Function)),
                       Site.OwnLine && !Frame.File.empty() ? Site.OwnLine.load()
                                                           : Frame.Line,
                       Site.OwnColumn ? Site.OwnColumn.load() : Frame.Column};
    Site.IsLocated = true;
  });
  Site.IsLocated = true;
  return Site.Location;
}

std::string describe(const LocationTy &Location) {
  if (!Location.isKnown())
    return "an unknown line (compile with -gline-tables-only)";
  return (printable(Location.File) + ":" + Twine(Location.Line) + ":" +
          Twine(Location.Column))
      .str();
}

} // namespace llvm::omp::target::force_sync
