//===- ConstructObserver.h --------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Observes one construct or API call, and hands each of its steps to the part
// that knows that kind.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_OBSERVE_CONSTRUCTOBSERVER_H
#define OMPSYNC_CHECK_OBSERVE_CONSTRUCTOBSERVER_H

#include "Check/Observe/Kernel.h"
#include "Check/Observe/Mappings.h"
#include "Check/Observe/Probes.h"

namespace llvm::omp::target::force_sync {

class ConstructObserverTy {
public:
  /// One of these is too large for malloc's cache of blocks, and a time loop
  /// makes one for each kernel. So the last block is kept for the next.
  static void *operator new(size_t Size) {
    void *Block = SpareBlock.exchange(nullptr);
    return Block ? Block : safe_malloc(Size);
  }
  static void operator delete(void *Block) {
    if (void *Older = SpareBlock.exchange(Block))
      std::free(Older);
  }

  /// \p Issuer outlives this, unless it is \p OwnIssuer.
  ConstructObserverTy(ConstructServicesTy &Services, ThreadTy &Thread,
                      const ConstructEventTy &Event,
                      const IssuingTaskTy &Issuer,
                      std::unique_ptr<IssuingTaskTy> OwnIssuer = nullptr)
      : OwnIssuer(std::move(OwnIssuer)),
        Construct(Services, Thread, Event, Issuer) {
    if (Event.Kind == ConstructKindTy::ExitData)
      mappings::exitBegan(Construct);
  }

  /// This is only counted for the probes.
  uint64_t Number = 0;

  const IssuingTaskTy &getIssuer() const { return Construct.Issuer; }
  ArrayRef<ReachTy> getReach() const { return Kernel.getReach(); }
  /// A kernel's construct that launches nothing falls back to the host.
  bool hasUsedDevice() const {
    return !Construct.isKernel() || Kernel.hasBegun();
  }

  static bool isOfInterest(const OperationEventTy &Step) {
    return Step.Operation.Kind <= OperationKindTy::Deallocation;
  }

  void beginStep(const OperationEventTy &Step) {
    const OperationTy &Operation = Step.Operation;
    if (Operation.Kind == OperationKindTy::Deallocation) {
      settle();
      mappings::releasing(Construct, Step);
    } else if (Operation.Kind == OperationKindTy::Kernel) {
      Kernel.begin(Operation.Device, Copies);
    } else if (movesBytes(Operation)) {
      Copies.begin(Step);
    }
  }

  void endStep(const OperationEventTy &Step, bool IsQueued) {
    const OperationTy &Operation = Step.Operation;
    const bool HasFailed = Operation.Status == StatusTy::Failed;
    Construct.HasQueuedStep |= IsQueued;
    if (Operation.Kind == OperationKindTy::Allocation && Step.To)
      mappings::allocated(Construct, Step);
    else if (Operation.Kind == OperationKindTy::Allocation && HasFailed)
      mappings::allocationFailed(Construct, Step);
    else if (movesBytes(Operation) && HasFailed)
      Copies.abandon();
    else if (Operation.Kind == OperationKindTy::Kernel && HasFailed)
      Kernel.abandon();
    else if (Operation.Kind == OperationKindTy::Kernel && !IsQueued)
      settle();
  }

  void finish(ProbesTy *Probes = nullptr) {
    if (const int Device = Construct.Event.Operation.Device;
        Device >= 0 && Copies.hasUnsettled())
      Construct.findGlobalCopies(Device);
    settle();
    if (Construct.Event.Kind == ConstructKindTy::EnterData)
      mappings::entryEnded(Construct);
    if (Probes && !Probes->isEmpty())
      Probes->constructEnding(Construct, Number);
    Copies.finish();
  }

private:
  static bool movesBytes(const OperationTy &Operation) {
    return Operation.isCopy() && Operation.Size > 0;
  }

  /// Notes the effects of the steps so far, in the order in which they
  /// happened.
  void settle() {
    if (Copies.hasUnsettled())
      Copies.settle(/*Downloads=*/false);
    if (Kernel.hasUnsettled())
      Kernel.settle();
    if (Copies.hasUnsettled())
      Copies.settle(/*Downloads=*/true);
  }

  static inline std::atomic<void *> SpareBlock{nullptr};
  const std::unique_ptr<IssuingTaskTy> OwnIssuer;
  ConstructTy Construct;
  CopyObserverTy Copies{Construct};
  KernelObserverTy Kernel{Construct};
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_OBSERVE_CONSTRUCTOBSERVER_H
