//===- GuardBudget.h --------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Decides how large guard zones are, so that a program still fits its device.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_BUFFERS_GUARDBUDGET_H
#define OMPSYNC_BUFFERS_GUARDBUDGET_H

#include "Core/Events.h"

#include <atomic>

namespace llvm::omp::target::force_sync {

/// Any thread may use this with no lock.
class GuardBudgetTy {
public:
  GuardBudgetTy(uint64_t MaxFront, uint64_t MaxBack, uint64_t MaxTotal)
      : MaxFront(MaxFront), MaxBack(MaxBack), MaxTotal(MaxTotal) {}

  /// From now on the zones are for a GPU. They keep its driver's alignment, and
  /// take only a small share of its \p Capacity.
  void fitToGPU(std::optional<uint64_t> Capacity);
  void turnOn() { IsOn = true; }
  bool isOn() const { return IsOn; }

  /// A zone is as large as its buffer, within the bounds for one and for all.
  /// Padding that the device has refused is taken back, and less is returned.
  PaddingTy reserve(const PaddingRequestTy &Request);
  void giveBack(PaddingTy Padding) { Total -= Padding.size(); }
  uint64_t getTotal() const { return Total; }

private:
  PaddingTy chooseForHost(uint64_t Size) const;
  PaddingTy chooseForGPU(const PaddingRequestTy &Request) const;

  const uint64_t MaxFront, MaxBack;
  std::atomic<uint64_t> MaxTotal, Total{0};
  std::atomic<bool> IsForGPU{false};
  bool IsOn = false;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_BUFFERS_GUARDBUDGET_H
