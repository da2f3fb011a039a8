//===- Values.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Compares two results of a kernel, whose types nobody has told us.
//
//===----------------------------------------------------------------------===//

#include "Replay/Verdicts/Values.h"
#include "Support/Range.h"

#include "llvm/ADT/bit.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

#include <array>
#include <cmath>

namespace llvm::omp::target::force_sync::replay {

static constexpr unsigned HalfBits = 32;

/// \p Half is that of the word which a float is in.
template <typename Ty> static Ty read(uint64_t Word, unsigned Half = 0) {
  if constexpr (sizeof(Ty) == sizeof(Word))
    return bit_cast<Ty>(Word);
  else
    return bit_cast<Ty>(static_cast<uint32_t>(Word >> Half * HalfBits));
}

/// A small integer looks like a denormal, and a negative one like a NaN.
template <typename Ty> static bool isNumber(Ty Value) {
  return Value == 0 || std::isnormal(Value);
}

template <typename Ty> static bool haveSameBits(Ty A, Ty B) {
  using BytesTy = std::array<char, sizeof(Ty)>;
  return bit_cast<BytesTy>(A) == bit_cast<BytesTy>(B);
}

template <typename Ty> static bool isComputedNaN(Ty Value) {
  const Ty Positive = std::abs(Value), Usual = NAN;
  // A GPU sets all the bits of a float's.
  return haveSameBits(Positive, Usual) ||
         (std::isnan(Value) && !std::signbit(Value));
}

template <typename Ty>
static bool isNear(uint64_t A, uint64_t B, unsigned Half,
                   ArrayRef<uint64_t> Rounded, double Tolerance) {
  // Rounding all one way shows less than the worst that rounding can do.
  constexpr double Margin = 64;
  const Ty One = read<Ty>(A, Half), Other = read<Ty>(B, Half);
  if (haveSameBits(One, Other) || (isComputedNaN(One) && isComputedNaN(Other)))
    return true;
  double Allowed = Tolerance * std::max(std::abs(One), std::abs(Other));
  for (const uint64_t Word : Rounded)
    if (const Ty Moved = read<Ty>(Word, Half); isNumber(Moved))
      Allowed = std::max(Allowed, Margin * std::abs(double{Moved} - One));
  return isNumber(One) && isNumber(Other) &&
         std::abs(double{One} - Other) <= Allowed;
}

static bool isNear(uint64_t A, uint64_t B, bool IsAmongFloats,
                   ArrayRef<uint64_t> Rounded, double OfDouble,
                   double OfFloat) {
  // Whole numbers in doubles have nothing in their low half.
  const bool MayBeFloats = IsAmongFloats || static_cast<uint32_t>(A | B);
  return isNear<double>(A, B, 0, Rounded, OfDouble) ||
         (MayBeFloats && isNear<float>(A, B, 0, Rounded, OfFloat) &&
          isNear<float>(A, B, 1, Rounded, OfFloat));
}

bool isAddress(uint64_t Word) {
  return Word >> 40 && PlausibleAddresses.contains(Word);
}

template <typename Ty> static bool isModerate(Ty Value, double Limit) {
  return std::abs(Value) > 1 / Limit && std::abs(Value) < Limit;
}

bool looksLikeFloats(ArrayRef<char> Bytes) {
  constexpr size_t MaxBytes = 4096;
  size_t NumUsed = 0, NumFloats = 0;
  Bytes = Bytes.take_front(MaxBytes);
  for (; Bytes.size() >= sizeof(uint64_t);
       Bytes = Bytes.drop_front(sizeof(uint64_t))) {
    uint64_t Word;
    std::memcpy(&Word, Bytes.data(), sizeof(Word));
    NumUsed += Word != 0;
    NumFloats += isModerate(read<float>(Word, 0), 1e12) &&
                 isModerate(read<float>(Word, 1), 1e12);
  }
  return Bytes.size() == sizeof(float) || 4 * NumFloats > 3 * NumUsed;
}

bool agrees(const WordTy &Word) {
  // A device's sin and exp differ in their last bits, and that adds up.
  constexpr double OfDouble = 0x1p-36, OfFloat = 0x1p-13;
  if ((isAddress(Word.OnCPU) || isAddress(Word.OnDevice)) &&
      PlausibleAddresses.contains(Word.OnCPU) &&
      PlausibleAddresses.contains(Word.OnDevice))
    return true;
  return isNear(Word.OnCPU, Word.OnDevice, Word.IsAmongFloats, Word.Rounded,
                OfDouble, OfFloat);
}

bool isRoughlySame(uint64_t A, uint64_t B, bool IsAmongFloats) {
  return isNear(A, B, IsAmongFloats, {}, 1e-9, 1e-3);
}

bool isNoise(const WordTy &Word) {
  auto IsSmall = [](auto Value, double Limit) {
    return isNumber(Value) && std::abs(Value) < Limit;
  };
  const unsigned Half = static_cast<uint32_t>(Word.OnCPU ^ Word.OnDevice) == 0;
  return Word.IsAmongFloats
             ? IsSmall(read<float>(Word.OnCPU, Half), 1e-5) &&
                   IsSmall(read<float>(Word.OnDevice, Half), 1e-5)
             : IsSmall(read<double>(Word.OnCPU), 1e-13) &&
                   IsSmall(read<double>(Word.OnDevice), 1e-13);
}

bool isUndefined(const WordTy &Word) {
  const uint64_t OfFloat = bit_cast<uint32_t>(NAN);
  if (Word.OnCPU == bit_cast<uint64_t>(double{NAN}))
    return std::isfinite(read<double>(Word.OnDevice));
  return (Word.OnCPU == OfFloat ||
          Word.OnCPU == (OfFloat << HalfBits | OfFloat)) &&
         std::isfinite(read<float>(Word.OnDevice));
}

uint64_t perturb(uint64_t Word) {
  if (isAddress(Word))
    return Word;
  auto Change = [&](unsigned Half) -> uint64_t {
    constexpr uint32_t HighInFraction = 1 << 18;
    if (std::isnormal(read<float>(Word, Half)))
      return HighInFraction;
    // The high half of a long has to stay.
    return !Half || (Word >> HalfBits) + 1 > 1;
  };
  return Word ^ Change(0) ^ Change(1) << HalfBits;
}

ElementTy findElement(const WordTy &Word, bool IsAmongInts) {
  auto Describe = [&](auto Type, const char *Format, unsigned Half) {
    auto Print = [&](uint64_t Value) {
      std::string Text;
      raw_string_ostream(Text)
          << format(Format, read<decltype(Type)>(Value, Half));
      return Text;
    };
    return ElementTy{Half * 4, sizeof(Type), Print(Word.OnCPU),
                     Print(Word.OnDevice)};
  };
  const unsigned Half =
      isNear<float>(Word.OnCPU, Word.OnDevice, 0, Word.Rounded, 0x1p-13);
  auto IsReal = [&](auto Type, unsigned Half) {
    return any_of(ArrayRef<uint64_t>{Word.OnCPU, Word.OnDevice},
                  [&](uint64_t Value) {
                    return std::isnormal(read<decltype(Type)>(Value, Half));
                  });
  };
  if (!Word.IsAmongFloats && IsReal(double{}, 0))
    return Describe(double{}, "%.17g", 0);
  if (Word.IsAmongFloats && IsReal(float{}, Half))
    return Describe(float{}, "%.9g", Half);
  return IsAmongInts || Word.IsAmongFloats ? Describe(int32_t{}, "%d", Half)
                                           : Describe(long{}, "%ld", 0);
}

} // namespace llvm::omp::target::force_sync::replay
