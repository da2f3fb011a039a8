//===- Gate.h ---------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A gate is a watch that does not let the host use its pages until its owner
// has opened them. All of this is async-signal-safe.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_HOST_GATE_H
#define OMPSYNC_HOST_GATE_H

#include "Support/Range.h"
#include "llvm/ADT/ArrayRef.h"

#include <atomic>

namespace llvm::omp::target::force_sync {

/// The parts of a gate that are open. Only one thread at a time may change it.
class GateTy {
public:
  static constexpr size_t MaxHoles = 64;

  /// Returns false if there is no room for another hole.
  bool open(RangeTy Pages);
  void shut() { NumHoles = 0; }

  template <typename VisitorTy> void forEachHole(VisitorTy Visit) const {
    for (size_t I = 0, Count = NumHoles; I < Count; ++I)
      Visit(RangeTy{Holes[I].Begin, Holes[I].End});
  }
  bool isOpen(RangeTy Pages) const;
  /// Returns the bytes from the first to the last of \p Within that are open.
  RangeTy findSpan(RangeTy Within) const {
    RangeTy Span;
    forEachHole([&](RangeTy Hole) { Span = Span | (Hole & Within); });
    return Span;
  }
  /// Of more \p Parts than there is room for, the last grows to hold the rest.
  void assign(ArrayRef<RangeTy> Parts);

private:
  struct {
    std::atomic<uintptr_t> Begin{0}, End{0};
  } Holes[MaxHoles];
  std::atomic<size_t> NumHoles{0};
};

/// Has each gate open \p Range, before the calling thread uses it. A gate whose
/// owner cannot be asked, or does not answer, is lost. Returns whether any was
/// in the way.
bool passGates(RangeTy Range);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_HOST_GATE_H
