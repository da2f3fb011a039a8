//===- HostPointer.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Finds an address of the host that a kernel is given.
//
//===----------------------------------------------------------------------===//

#include "Check/Detect/Detector.h"
#include "Check/Findings/Wording.h"
#include "Core/Limits.h"

namespace llvm::omp::target::force_sync {

static constexpr LeadTy PointerInsideLead{
    FindingKindTy::HostPointer,
    40,
    "kernel",
    "mapped at",
    "a kernel is given {0}, which holds an address of the host",
    "map what its pointer member points to as well, at {2}",
    /*IsDoubt=*/true};

static constexpr LeadTy ClobberedPointerLead{
    FindingKindTy::HostPointer,
    90,
    "update",
    "kernel",
    "an update has put an address of the host over a device pointer in {0}",
    "update only the members of {0} that are not pointers, at {1}"};
static constexpr LeadTy UnmappedPointerLead{
    FindingKindTy::HostPointer,
    70,
    "kernel",
    "",
    "a kernel is given the pointer {0}, whose target is not mapped",
    "map what {0} points to, at {1} or before it",
    /*IsDoubt=*/true};

namespace {
struct PointersTy {
  /// These are the offsets at which a small buffer holds device pointers, and
  /// the update that has put a host pointer over one.
  SmallVector<uint16_t, 2> Offsets;
  PlaceTy ClobberingUpdate;
};

class HostPointerDetectorTy final : public DetectorTy {
public:
  using DetectorTy::DetectorTy;

  void beforeKernel(KernelLaunchTy &Launch) override {
    for (const auto &[Address, Name] : Launch.UnmappedPointers)
      if (!is_contained(FromKernels, Address))
        reportLead(Findings, UnmappedPointerLead, Name, Launch.Place, {});
    if (!Launch.IsSampled || Launch.IsUnified)
      return;
    for (ReachTy &Reached : Launch.Reach)
      if (Reached.IsArgument && Reached.Buffer->Host &&
          Reached.Range.size() <= limits::PointerSearchBytes) {
        Reached.Compared = Reached.Range;
        Reached.WantsHostAddresses = true;
      }
  }

  void beforeCopy(const CopyTy &Copy, ArrayRef<char> Bytes) override {
    if (Copy.Target && Copy.Target->Range.size() <= limits::PointerSearchBytes)
      notePointers(*Copy.Target, Copy.To.Begin, Bytes, &Copy.Place);
  }

  void kernelStarting(const KernelLaunchTy &Launch) override {
    for (const ReachTy &Reached : Launch.Reach) {
      const BufferTy &Buffer = *Reached.Buffer;
      if (Buffer.IsHostGone || !holdsHostAddress(Reached))
        continue;
      if (Buffer.get<PointersTy>().ClobberingUpdate.Site)
        reportLead(Findings, ClobberedPointerLead, Buffer.Variable,
                   Buffer.get<PointersTy>().ClobberingUpdate, Launch.Place);
      else
        reportLead(Findings, PointerInsideLead, Buffer.Variable, Launch.Place,
                   Buffer.Made);
    }
  }

  void kernelEnded(const KernelLaunchTy &Launch) override {
    if (!Launch.IsSampled)
      return;
    for (const ReachTy &Reached : Launch.Reach) {
      BufferTy &Buffer = *Reached.Buffer;
      if (Reached.After.empty() ||
          Buffer.Range.size() > limits::PointerSearchBytes)
        continue;
      // A kernel that replaces each such address has not needed it.
      const StringRef After(Reached.After.data(), Reached.After.size());
      if (!Buffer.IsHostGone &&
          !Buffer.get<PointersTy>().ClobberingUpdate.Site &&
          holdsHostAddress(Reached) &&
          none_of(Reached.HostAddresses, [&](const uintptr_t &Address) {
            return After.contains(StringRef(
                reinterpret_cast<const char *>(&Address), sizeof(Address)));
          }))
        Findings.retract(makeLeadKey(PointerInsideLead, Buffer.Variable,
                                     Launch.Place, Buffer.Made));
      noteAddressesFromKernel(Reached);
      notePointers(Buffer, Reached.Compared.Begin, Reached.After, nullptr);
    }
  }

private:
  /// The host can write the buffers of the host device too.
  bool holdsHostAddress(const ReachTy &Reached) const {
    return any_of(Reached.HostAddresses, [&](uintptr_t Address) {
      return !Buffers.findWord(Address);
    });
  }

  /// A kernel, or else \p Update, writes \p Bytes at \p Address.
  void notePointers(BufferTy &Buffer, DeviceAddressTy Address,
                    ArrayRef<char> Bytes, const PlaceTy *Update) const {
    uintptr_t Word;
    for (size_t At = 0; At + sizeof(Word) <= Bytes.size(); At += sizeof(Word)) {
      std::memcpy(&Word, &Bytes[At], sizeof(Word));
      const auto Offset =
          static_cast<uint16_t>(Address + At - Buffer.Range.Begin);
      const bool WasPointer =
          is_contained(Buffer.get<PointersTy>().Offsets, Offset);
      if (Buffers.findWord(Word)) {
        // The runtime attaches its own pointers again after an update.
        if (!WasPointer) {
          Buffer.get<PointersTy>().Offsets.push_back(Offset);
          Buffer.get<PointersTy>().ClobberingUpdate = {};
        }
      } else if (WasPointer) {
        erase(Buffer.get<PointersTy>().Offsets, Offset);
        if (Update && PlausibleAddresses.contains(Word))
          Buffer.get<PointersTy>().ClobberingUpdate = *Update;
      }
    }
  }

  void noteAddressesFromKernel(const ReachTy &Reached) {
    const ArrayRef<char> Before = Reached.Before.getBytes();
    uintptr_t Word;
    for (size_t At = 0; At + sizeof(Word) <= Before.size();
         At += sizeof(Word)) {
      std::memcpy(&Word, &Reached.After[At], sizeof(Word));
      if (PlausibleAddresses.contains(Word) &&
          std::memcmp(&Word, &Before[At], sizeof(Word)) != 0)
        FromKernels[NumFromKernels++ % std::size(FromKernels)] = Word;
    }
  }

  /// Kernels have lately stored these addresses, as those of their own malloc.
  uintptr_t FromKernels[64] = {};
  size_t NumFromKernels = 0;
};

} // namespace

FORCE_SYNC_DETECTOR(HostPointer)

} // namespace llvm::omp::target::force_sync
