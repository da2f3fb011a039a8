//===- Flow.h ---------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Where an instruction sends control, and what it does with the result of a
// call that has returned zero.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_ARCH_FLOW_H
#define OMPSYNC_ARCH_FLOW_H

#include <array>
#include <cstdint>
#include <optional>

namespace llvm::omp::target::force_sync {

/// What is known for the sole reason that a call has returned zero.
struct KnownValuesTy {
  /// A value that is NotZero is a truth value, with its lowest bit set.
  enum ValueTy : uint8_t { Unknown, Zero, NotZero };
  static constexpr uint16_t AnyFlags = 0xFFFF;

  /// The result is in the first register on each processor.
  std::array<ValueTy, 32> Registers = {Zero};
  /// This has a bit for each state that the condition flags may be in.
  uint16_t Flags = AnyFlags;
  /// One value may have been put on the stack, at a place that this stands for.
  ValueTy Spilled = Unknown;
  uint64_t SpillPlace = 0;

  static ValueTy fromTruth(std::optional<bool> Truth) {
    return !Truth ? Unknown : *Truth ? NotZero : Zero;
  }
  static ValueTy either(ValueTy A, ValueTy B) {
    return A == NotZero || B == NotZero ? NotZero : A == B ? A : Unknown;
  }
  static ValueTy both(ValueTy A, ValueTy B) {
    return A == Zero || B == Zero ? Zero : A == B ? A : Unknown;
  }
  static ValueTy negate(ValueTy A) {
    return A == Unknown ? Unknown : A == Zero ? NotZero : Zero;
  }
  static KnownValuesTy nothing() {
    KnownValuesTy Known;
    Known.Registers[0] = Unknown;
    return Known;
  }
};

/// What an instruction may do to memory, from the least to the most.
enum class EffectTy : uint8_t { None, ReadsStack, Any };

struct FlowTy {
  enum KindTy : uint8_t {
    Plain,
    Call,
    Jump,
    Branch,
    ComputedJump,
    Return,
    Trap
  };

  KindTy Kind = Plain;
  uint8_t Size = 0;
  /// Taking saved registers off the stack counts as none.
  EffectTy Effect = EffectTy::None;
  /// It chooses between values by what is known, in place of a branch.
  bool Selects = false;
  /// This is set for a branch that the known values decide.
  std::optional<bool> IsTaken = std::nullopt;
  uintptr_t Target = 0;
};

/// A decoder reads at most this many bytes.
constexpr size_t FlowBytes = 32;

/// Each of these decodes \p Code, which lies at \p Address, and brings \p Known
/// up to date.
namespace x86 {
FlowTy followInstruction(const uint8_t *Code, uintptr_t Address,
                         KnownValuesTy &Known);
} // namespace x86
namespace aarch64 {
FlowTy followInstruction(const uint8_t *Code, uintptr_t Address,
                         KnownValuesTy &Known);
} // namespace aarch64

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_ARCH_FLOW_H
