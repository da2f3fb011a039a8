//===- Fingerprint.cpp ----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Hashes of a host buffer, one for each part.
//
//===----------------------------------------------------------------------===//

#include "Buffers/Fingerprint.h"
#include "Core/Limits.h"
#include "Support/Lock.h"
#include "Support/Memory.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/xxhash.h"

namespace llvm::omp::target::force_sync {

static constexpr size_t MaxParts = 512;

static size_t getPartSize(RangeTy Whole) {
  return alignTo(divideCeil(Whole.size(), MaxParts), sizeof(double));
}

FingerprintTy FingerprintTy::take(RangeTy Whole, RangeTy Wanted,
                                  bool IsSurelyThere) {
  LeafLockTy::assertNotHeld();
  constexpr size_t AlwaysHashed = 4096,
                   MostOfAPart = limits::HashedBytes / MaxParts;
  const size_t PartSize = getPartSize(Whole);
  Wanted = Wanted & Whole;
  if (!Wanted)
    return {};
  const size_t First = (Wanted.Begin - Whole.Begin) / PartSize,
               End = divideCeil(Wanted.End - Whole.Begin, PartSize);
  const RangeTy Read =
      RangeTy{Whole.Begin + First * PartSize, Whole.Begin + End * PartSize} &
      Whole;
  FingerprintTy Result;
  Result.Hashes.resize(divideCeil(Whole.size(), PartSize), Absent);
  std::fill(&Result.Hashes[First], Result.Hashes.begin() + End, Unknown);
  // A small update of a large array must not cost a long pass.
  if (Read.size() > std::max(AlwaysHashed, 2 * Wanted.size()))
    return Result;
  // Small parts are read several at a time, and of a large one only its start.
  const size_t PerBatch = std::max<size_t>(1, MostOfAPart / PartSize);
  SmallVector<char, 256> Copy;
  for (size_t Start = First; Start < End; Start += PerBatch) {
    const RangeTy Batch =
        RangeTy::at(Whole.Begin + Start * PartSize,
                    std::min(PerBatch * PartSize, MostOfAPart)) &
        Read;
    Copy.resize_for_overwrite(IsSurelyThere ? 0 : Batch.size());
    if (!IsSurelyThere && !readSafely(Batch, Copy.data()))
      continue;
    const StringRef Bytes(IsSurelyThere ? Batch.getPointer() : Copy.data(),
                          Batch.size());
    for (size_t Part = Start; Part < std::min(End, Start + PerBatch); ++Part)
      Result.Hashes[Part] =
          xxh3_64bits(Bytes.substr((Part - Start) * PartSize, PartSize));
  }
  return Result;
}

SmallVector<RangeTy, 0> FingerprintTy::findChanges(const FingerprintTy &Other,
                                                   RangeTy Whole) const {
  const size_t PartSize = getPartSize(Whole);
  SmallVector<RangeTy, 0> Changes;
  for (size_t Part = 0; Part < std::min(Hashes.size(), Other.Hashes.size());
       ++Part)
    if (Hashes[Part] != Other.Hashes[Part] &&
        std::min(Hashes[Part], Other.Hashes[Part]) > Unknown)
      Changes.push_back(RangeTy::at(Whole.Begin + Part * PartSize, PartSize) &
                        Whole);
  return Changes;
}

void FingerprintTy::update(const FingerprintTy &New) {
  Hashes.resize(New.Hashes.size(), Absent);
  for (auto [Own, Other] : zip(Hashes, New.Hashes))
    if (Other != Absent)
      Own = Other;
}

bool FingerprintTy::differsFrom(const FingerprintTy &Other) const {
  return any_of(zip(Hashes, Other.Hashes), [](const auto &Pair) {
    const auto [One, Two] = Pair;
    return One != Two && std::min(One, Two) > Unknown;
  });
}

} // namespace llvm::omp::target::force_sync
