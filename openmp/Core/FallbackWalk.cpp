//===- FallbackWalk.cpp ---------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Finds a launch's fallback. The code after the call is first walked as if the
// launch had succeeded. The ways that this rules out lead into the fallback,
// which ends where it meets that walk.
//
//===----------------------------------------------------------------------===//

#include "Core/Fallback.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

#include <deque>

namespace llvm::omp::target::force_sync {

namespace {
class FallbackFinderTy {
public:
  FallbackFinderTy(uintptr_t ReturnAddress, FlowReaderTy Read)
      : ReturnAddress(ReturnAddress), Read(Read) {}

  FallbackTy find() {
    walkSuccess();
    if (!Entries.empty())
      walkFallback();
    else if (HasSelected)
      endAtFirstTransfer();
    sort(Fallback.Ends);
    Fallback.Ends.erase(llvm::unique(Fallback.Ends), Fallback.Ends.end());
    return Fallback;
  }

private:
  struct PathTy {
    uintptr_t Address;
    KnownValuesTy Known;
    /// This is of the code since the branch that has passed the fallback by.
    EffectTy Effect = EffectTy::None;
    unsigned Length = 0;
    bool IsPastFallback = false;
    /// It has met another branch, by which an if clause may lead to the
    /// fallback.
    bool IsInDoubt = false;
  };

  void walkSuccess() {
    // A longer walk could get into the fallback of the next launch, which may
    // share its last instructions with this one.
    constexpr unsigned MaxLength = 48;
    for (std::deque<PathTy> Paths{{ReturnAddress, {}}}; !Paths.empty();
         Paths.pop_front()) {
      PathTy Path = Paths.front();
      if (++Path.Length > MaxLength ||
          (Path.IsInDoubt && is_contained(Entries, Path.Address)) ||
          !Success.try_emplace(Path.Address, Path.Effect).second)
        continue;
      if (Path.IsPastFallback)
        PastFallback.push_back(Path.Address);
      const FlowTy Flow = Read(Path.Address, Path.Known);
      uintptr_t Next = Path.Address + Flow.Size, Target = Flow.Target;
      HasSelected |= Flow.Selects;
      Path.Effect = std::max(Path.Effect, Flow.Effect);
      auto GoTo = [&](uintptr_t Address) {
        Path.Address = Address;
        Paths.push_back(Path);
      };
      if (Flow.IsTaken) {
        if (*Flow.IsTaken)
          std::swap(Next, Target);
        // Unoptimized code branches even if both ways lead to the same place.
        if (skipJumps(Next) != skipJumps(Target)) {
          if (!std::exchange(Path.IsPastFallback, true))
            Path.Effect = EffectTy::None;
          Entries.push_back(Target);
        }
        GoTo(Next);
        continue;
      }
      Path.IsInDoubt |= Flow.Kind == FlowTy::Branch;
      if (Flow.Kind == FlowTy::Return)
        BeforeReturn = std::min(BeforeReturn, Path.Effect);
      if (Flow.Kind == FlowTy::Call) {
        Path.Known = KnownValuesTy::nothing();
        Path.Effect = EffectTy::Any;
      }
      if (goesOn(Flow))
        GoTo(Next);
      if (hasTarget(Flow))
        GoTo(Target);
    }
  }

  void walkFallback() {
    constexpr size_t MaxInstructions = 1 << 16;
    DenseSet<uintptr_t> Seen;
    bool IsWhole = true;
    while (!Entries.empty()) {
      const uintptr_t Address = Entries.pop_back_val();
      if (!Seen.insert(Address).second)
        continue;
      const FlowTy Flow = readAlone(Address);
      if (const auto Met = Success.find(Address); Met != Success.end()) {
        addEnd(Address, Met->second);
      } else if (Flow.Kind == FlowTy::Return) {
        addEnd(Address, BeforeReturn);
      } else if (Address + Flow.Size == ReturnAddress) {
        addEnd(Address, EffectTy::Any);
      } else if (Flow.Kind == FlowTy::ComputedJump ||
                 Seen.size() > MaxInstructions) {
        IsWhole = false;
      } else {
        if (goesOn(Flow))
          Entries.push_back(Address + Flow.Size);
        if (hasTarget(Flow))
          Entries.push_back(Flow.Target);
      }
    }
    // A part that could not be followed, as a switch, may end anywhere. A
    // fallback that never ends, as by abort, is one all the same.
    if (!IsWhole || Fallback.Ends.empty())
      for (const uintptr_t Address : PastFallback)
        addEnd(Address, EffectTy::Any);
  }

  /// A kernel of a few instructions needs no branch, and is mixed with what
  /// follows.
  void endAtFirstTransfer() {
    uintptr_t Address = ReturnAddress;
    for (FlowTy Flow; (Flow = readAlone(Address)).Kind == FlowTy::Plain;)
      Address += Flow.Size;
    addEnd(Address, EffectTy::Any);
  }

  void addEnd(uintptr_t Address, EffectTy LaterCode) {
    Fallback.Ends.push_back(Address);
    Fallback.LaterCode = std::max(Fallback.LaterCode, LaterCode);
  }

  FlowTy readAlone(uintptr_t Address) const {
    KnownValuesTy Known = KnownValuesTy::nothing();
    return Read(Address, Known);
  }

  uintptr_t skipJumps(uintptr_t Address) const {
    constexpr unsigned MaxJumps = 8;
    for (unsigned I = 0; I < MaxJumps; ++I)
      if (const FlowTy Flow = readAlone(Address); Flow.Kind == FlowTy::Jump)
        Address = Flow.Target;
    return Address;
  }

  static bool goesOn(const FlowTy &Flow) {
    return Flow.Kind == FlowTy::Plain || Flow.Kind == FlowTy::Call ||
           Flow.Kind == FlowTy::Branch;
  }
  static bool hasTarget(const FlowTy &Flow) {
    return Flow.Kind == FlowTy::Jump || Flow.Kind == FlowTy::Branch;
  }

  const uintptr_t ReturnAddress;
  const FlowReaderTy Read;
  DenseMap<uintptr_t, EffectTy> Success;
  SmallVector<uintptr_t> Entries, PastFallback;
  EffectTy BeforeReturn = EffectTy::Any;
  bool HasSelected = false;
  FallbackTy Fallback;
};
} // namespace

FallbackTy findFallback(uintptr_t ReturnAddress, FlowReaderTy Read) {
  return FallbackFinderTy(ReturnAddress, Read).find();
}

} // namespace llvm::omp::target::force_sync
