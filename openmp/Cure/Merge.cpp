//===- Merge.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The type of an element is not known. So only bytes that have changed are
// written. More are taken along only where the data leaves no doubt of its
// width, since a neighbour's byte may be the newer one.
//
//===----------------------------------------------------------------------===//

#include "Cure/Merge.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"

#include <atomic>
#include <cmath>
#include <cstring>

namespace llvm::omp::target::force_sync {

static constexpr size_t WordSize = sizeof(uint64_t);
static constexpr uint64_t LowHalf = 0xFFFFFFFF, HighHalf = ~LowHalf;

static uint64_t loadWord(const void *Bytes, size_t Size = WordSize) {
  uint64_t Word = 0;
  if (LLVM_LIKELY(Size >= WordSize))
    std::memcpy(&Word, Bytes, WordSize);
  else
    std::memcpy(&Word, Bytes, Size);
  return Word;
}

/// Returns a mask of the bytes that are not zero.
static uint64_t maskBytes(uint64_t Word) {
  constexpr uint64_t Low = 0x7F7F7F7F7F7F7F7F;
  return ((((Word & Low) + Low) | Word) & ~Low) / 0x80 * 0xFF;
}

static uint64_t maskHalves(uint64_t Word) {
  return (Word & LowHalf ? LowHalf : 0) | (Word & HighHalf ? HighHalf : 0);
}

/// Whole numbers that lie side by side can read as a pointer that is not
/// aligned, but they have more zeros in the middle.
static bool hasFewZeros(const uint8_t *Bytes) {
  return !Bytes[1] + !Bytes[2] + !Bytes[3] < 2;
}

void forEachAddress(ArrayRef<char> Bytes, AddressTestTy &Test,
                    function_ref<void(size_t, uintptr_t)> Visit,
                    size_t Offset) {
  const auto *Start = reinterpret_cast<const uint8_t *>(Bytes.data());
  const size_t NumPlaces = Bytes.size() - std::min(Bytes.size(), WordSize - 1);
  const RangeTy Hull =
      Test.getHull() & RangeTy{uintptr_t{1} << 32, PlausibleAddresses.End};
  if (!Hull)
    return;
  // A pointer has six bytes, and the last of them rules out most numbers.
  const uint8_t Lowest = Hull.Begin >> 40,
                Spread = ((Hull.End - 1) >> 40) - Lowest;
  constexpr size_t Stride = 256;
  for (size_t First = 0; First < NumPlaces; First += Stride) {
    const size_t End = std::min(First + Stride, NumPlaces);
    // The compiler turns this loop into one over vectors.
    uint8_t IsAny = 0;
    for (const uint8_t *At = Start + First; At < Start + End; ++At)
      IsAny |=
          !(At[6] | At[7]) & (static_cast<uint8_t>(At[5] - Lowest) <= Spread);
    for (size_t At = First; IsAny && At < End; ++At)
      if (const uintptr_t Word = loadWord(Start + At);
          Hull.contains(Word) &&
          (hasFewZeros(Start + At) || (Offset + At) % WordSize == 0) &&
          Test.isAddress(Word))
        Visit(At, Word);
  }
}

std::unique_ptr<MergeTy> MergeTy::create(size_t Size) {
  auto New = std::make_unique<MergeTy>();
  New->Size = Size;
  New->Base.reset(static_cast<char *>(std::malloc(Size)));
  return New->Base ? std::move(New) : nullptr;
}

/// Visits each descriptor of a Fortran array that may overlap \p Block. One has
/// a date for its version, after its address and its element's length.
static void forEachDescriptor(ArrayRef<char> Bytes, RangeTy Block,
                              function_ref<void(RangeTy)> Visit) {
  constexpr size_t VersionAt = 16, RankAt = 20, HeadSize = 24, SizeOfRank = 24,
                   MaxRank = 15;
  const size_t First = alignDown(
      Block.Begin - std::min(Block.Begin, HeadSize + MaxRank * SizeOfRank),
      WordSize);
  const size_t End = std::min(Block.End + HeadSize, Bytes.size());
  auto IsVersion = [&](size_t At) {
    const uint32_t Version = support::endian::read32le(&Bytes[At]);
    return (Version == 20180515) | (Version == 20240719);
  };
  // The compiler turns this loop into one over vectors.
  unsigned IsAny = 0;
  for (size_t At = First; At + sizeof(uint32_t) <= End; At += sizeof(uint32_t))
    IsAny |= IsVersion(At);
  for (size_t At = First; IsAny && At + HeadSize <= End; At += WordSize)
    if (const auto Rank = static_cast<uint8_t>(Bytes[At + RankAt]);
        IsVersion(At + VersionAt) && Rank <= MaxRank)
      Visit(RangeTy::at(At, HeadSize + Rank * SizeOfRank));
}

/// Marks the bytes of \p Block that are not to be carried, if there are any.
bool MergeTy::findKeptBytes(const RequestTy &Request, RangeTy Block,
                            RangeTy Seen, const char *Host, const char *Device,
                            MaskTy &Kept, ResultTy &Result) const {
  bool IsAny = false;
  auto Keep = [&](RangeTy Range) {
    if (!std::exchange(IsAny, true))
      Kept.fill(0);
    if (const RangeTy Part = Range & Block)
      std::fill_n(&Kept[Part.Begin - Block.Begin], Part.size(), 0xFF);
  };
  const RangeTy Near =
      RangeTy{Block.Begin - std::min(Block.Begin, WordSize - 1),
              Block.End + WordSize - 1} &
      Seen;
  for (auto Next = FixedWords.lower_bound(Near.Begin);
       Next != FixedWords.end() && *Next < Block.End; ++Next)
    Keep(RangeTy::at(*Next, WordSize));
  forEachDescriptor({Base.get(), Size}, Block, Keep);

  // Where the device has changed nothing, its pointers are copies of the
  // host's.
  const size_t Skip = Near.Begin - Seen.Begin;
  if (Request.IsUpload &&
      !std::memcmp(Device + Skip, Base.get() + Near.Begin, Near.size()))
    return IsAny;
  const char *Source = (Request.IsUpload ? Host : Device) + Skip;
  for (const char *End : {Host, Device})
    forEachAddress(
        {End + Skip, Near.size()}, Request.Addresses,
        [&](size_t At, uintptr_t) {
          const RangeTy Pointer = RangeTy::at(Near.Begin + At, WordSize);
          const uint64_t Old = loadWord(Base.get() + Pointer.Begin),
                         OfDevice = loadWord(Device + Skip + At);
          if (!(Pointer & Block) || OfDevice == Old ||
              OfDevice == loadWord(Host + Skip + At) ||
              (IsAny && Kept[(Pointer & Block).Begin - Block.Begin] &&
               Kept[(Pointer & Block).End - 1 - Block.Begin]))
            return;
          // Memory that was never set is full of old pointers. A number that
          // the device has put there shows that this is one of those.
          if (End == Host && (OfDevice ? !Request.Addresses.isAddress(OfDevice)
                                       : Filling.has_value()))
            return;
          Result.HasKeptPointer |= loadWord(Source + At) != Old;
          Keep(Pointer);
        },
        Near.Begin);
  return IsAny;
}

/// Returns whether all of \p Bytes reads as everyday numbers of this type.
template <typename NumberTy> static bool holdsOnly(ArrayRef<char> Bytes) {
  constexpr NumberTy Largest = sizeof(NumberTy) == WordSize ? 1e30 : 1e12;
  for (size_t At = 0; At < Bytes.size(); At += sizeof(NumberTy)) {
    NumberTy Number;
    std::memcpy(&Number, &Bytes[At], sizeof(Number));
    // Narrower elements that repeat can read as such a number too.
    const char *Top = &Bytes[At + sizeof(Number) - 4];
    if (loadWord(&Number, sizeof(Number)) &&
        !(std::abs(Number) > 1 / Largest && std::abs(Number) < Largest &&
          Top[1] != Top[3]))
      return false;
  }
  return true;
}

/// Returns the size of the elements of two versions of a block, or one if that
/// is in doubt.
static size_t findElementSize(size_t Whole, ArrayRef<char> A,
                              ArrayRef<char> B) {
  auto Fits = [&](auto Number) {
    using NumberTy = decltype(Number);
    return Whole % sizeof(Number) == 0 && A.size() % sizeof(Number) == 0 &&
           holdsOnly<NumberTy>(A) && holdsOnly<NumberTy>(B);
  };
  return Fits(float{}) ? sizeof(float) : Fits(double{}) ? sizeof(double) : 1;
}

/// Returns a mask of the bytes of a word that the device has written, though it
/// has left them as they were filled. Such a byte lies within a run of changed
/// ones. The masks are of those, in that word and in its two neighbours.
static uint64_t findHiddenWrites(uint64_t Before, uint64_t Changed,
                                 uint64_t After) {
  uint64_t Hidden = ~Changed;
  for (const int Shift : {8, 16})
    Hidden &= (Changed << Shift | Before >> (64 - Shift)) &
              (Changed >> Shift | After << (64 - Shift));
  return Hidden;
}

/// Another thread may be at work on the bytes that are not in \p Mask.
static void storeBytes(char *To, uint64_t Word, uint64_t Mask) {
  if (Mask == ~uint64_t{0})
    return void(std::memcpy(To, &Word, WordSize));
  for (; Mask; Mask &= ~(uint64_t{0xFF} << countr_zero(Mask)))
    To[countr_zero(Mask) / 8] = static_cast<char>(Word >> countr_zero(Mask));
}

void MergeTy::carryWords(const RequestTy &Request, RangeTy Block,
                         const char *From, char *To, const MaskTy *Kept,
                         ResultTy &Result) {
  char *const Common = Base.get() + Block.Begin;
  size_t First = Block.size(), End = 0, ElementSize = 0;
  auto MaskUnlikeFilling = [&](const char *Bytes, size_t At) {
    // What lies beyond the block is not at hand.
    if (At >= Block.size())
      return Block.Begin + At < Size ? ~uint64_t{0} : 0;
    return maskBytes(loadWord(Bytes + At, Block.size() - At) ^
                     rotr(*Filling * uint64_t{0x100000001},
                          static_cast<int>(Block.Begin % 4 * 8)));
  };
  for (size_t At = 0; At < Block.size(); At += WordSize) {
    const size_t Rest = Block.size() - At;
    const uint64_t New = loadWord(From + At, Rest),
                   Old = loadWord(Common + At, Rest);
    if (New == Old)
      continue;
    const uint64_t Other = loadWord(To + At, Rest);
    uint64_t Changed = maskBytes(New ^ Old);
    if (LLVM_UNLIKELY(Other != Old || Kept)) {
      uint64_t Opposed = maskBytes(Other ^ Old);
      if (Filling) {
        const char *Device = Request.IsUpload ? To : From;
        const uint64_t Unfilled = ~MaskUnlikeFilling(Common, At),
                       Seen = MaskUnlikeFilling(Device, At);
        const uint64_t Written =
            Unfilled &
            (Seen |
             (*Filling ? findHiddenWrites(
                             MaskUnlikeFilling(Device, At - WordSize), Seen,
                             MaskUnlikeFilling(Device, At + WordSize))
                       : 0));
        Changed = Request.IsUpload ? Changed & ~Written : Changed | Written;
        Opposed &= ~Unfilled;
      }
      const uint64_t Free =
          (Kept ? ~loadWord(&(*Kept)[At]) : ~uint64_t{0}) &
          (Rest < WordSize ? (uint64_t{1} << Rest * 8) - 1 : ~uint64_t{0});
      const uint64_t Differing = maskBytes(New ^ Other) & Free;
      uint64_t Conflict = maskHalves(Changed & Opposed & Differing);
      if (!Request.IsSourceLater && !Request.Overrules)
        Conflict |=
            maskHalves(Changed & Differing) & maskHalves(Opposed & Differing);
      if (Conflict && !ElementSize)
        ElementSize =
            findElementSize(Size, {From, Block.size()}, {To, Block.size()});
      if (Conflict && ElementSize == WordSize)
        Conflict = ~uint64_t{0};
      Result.HasConflict |= Conflict && !Request.Overrules;
      if (!Request.Overrules)
        Changed &= ~Conflict;
      else if (ElementSize > 1)
        Changed |= Conflict;
      Changed &= Free;
    }
    if (LLVM_LIKELY(Rest >= WordSize))
      support::endian::write64le(Common + At,
                                 (New & Changed) | (Old & ~Changed));
    else
      storeBytes(Common + At, New, Changed);
    if (!((New ^ Other) & Changed))
      continue;
    if (Request.IsTargetOurs && Rest >= WordSize)
      support::endian::write64le(To + At, (New & Changed) | (Other & ~Changed));
    else
      storeBytes(To + At, New, Changed);
    First = std::min(First, At);
    End = At + WordSize;
  }
  Result.Carried = Result.Carried |
                   (RangeTy{Block.Begin + First, Block.Begin + End} & Block);
}

/// This is the way of a time loop's arrays, of which only one end changes.
void MergeTy::carryBlock(RangeTy Block, const char *From, char *To,
                         ResultTy &Result) {
  RangeTy Span{0, Block.size()};
  while (Span.size() > WordSize &&
         loadWord(From + Span.Begin) == loadWord(To + Span.Begin))
    Span.Begin += WordSize;
  while (Span.size() > WordSize && loadWord(From + Span.End - WordSize) ==
                                       loadWord(To + Span.End - WordSize))
    Span.End -= WordSize;
  std::memcpy(To + Span.Begin, From + Span.Begin, Span.size());
  // Another thread may be writing to the source, and the base must get the very
  // bytes that the target has. The compiler would read the source again.
  std::atomic_signal_fence(std::memory_order_seq_cst);

  std::memcpy(Base.get() + Block.Begin + Span.Begin, To + Span.Begin,
              Span.size());
  Result.Carried =
      Result.Carried | RangeTy::at(Block.Begin + Span.Begin, Span.size());
}

void MergeTy::carry(const RequestTy &Request, RangeTy Part, RangeTy Seen,
                    char *Host, char *Device, ResultTy &Result) {
  char *From = Request.IsUpload ? Host : Device,
       *To = Request.IsUpload ? Device : Host;
  for (size_t At = Part.Begin; At < Part.End; At += BlockSize) {
    const RangeTy Block = RangeTy::at(At, BlockSize) & Part;
    const size_t Skip = At - Seen.Begin;
    if (!std::memcmp(From + Skip, Base.get() + At, Block.size()))
      continue;
    MaskTy Kept;
    const bool IsAnyKept =
        findKeptBytes(Request, Block, Seen, Host, Device, Kept, Result);
    if (Request.IsTargetOurs && !IsAnyKept &&
        !std::memcmp(To + Skip, Base.get() + At, Block.size()))
      carryBlock(Block, From + Skip, To + Skip, Result);
    else
      carryWords(Request, Block, From + Skip, To + Skip,
                 IsAnyKept ? &Kept : nullptr, Result);
  }
}

} // namespace llvm::omp::target::force_sync
