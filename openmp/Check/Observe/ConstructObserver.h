//===- ConstructObserver.h --------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Hands each of the tracker's events of a construct to the part of the check
// that knows that kind.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_OBSERVE_CONSTRUCTOBSERVER_H
#define OMPSYNC_CHECK_OBSERVE_CONSTRUCTOBSERVER_H

#include "Check/Observe/Copies.h"
#include "Check/Observe/HostEndObserver.h"
#include "Check/Observe/Kernel.h"
#include "Check/Observe/Mappings.h"
#include "Check/Observe/Threads.h"

namespace llvm::omp::target::force_sync {

class ConstructObserverTy final : public ConstructListenerTy,
                                  public RecycledTy<ConstructObserverTy> {
public:
  /// \p Issuer outlives this, unless it is \p OwnIssuer.
  ConstructObserverTy(TrackedConstructTy &Tracked, ObservedThreadTy &Thread,
                      LockedModelTy &Model, WatcherTy &Watcher,
                      HostEndsTy &AllEnds, const IssuingTaskTy &Issuer,
                      std::unique_ptr<IssuingTaskTy> OwnIssuer = nullptr)
      : OwnIssuer(std::move(OwnIssuer)),
        Construct(Tracked, Model, Watcher, Issuer), Thread(Thread),
        Outer(std::exchange(Thread.Construct, this)), Ends(AllEnds, Tracked) {
    Tracked.useStack(*Issuer.Stack);
    if (Construct.Event.Kind == ConstructKindTy::ExitData)
      mappings::exitBegan(Construct);
  }

  const IssuingTaskTy &getIssuer() const { return Construct.Issuer; }

  void allocated(BufferTy &Buffer, const OperationEventTy &Step) override {
    mappings::allocated(Construct, Buffer, Step);
  }
  void allocationFailed(const OperationEventTy &Step) override {
    mappings::allocationFailed(Construct, Step);
  }
  void bufferReady(BufferTy &Buffer) override { Ends.bufferReady(Buffer); }
  void releasing(BufferTy &Buffer) override {
    Ends.releasing(Buffer);
    mappings::releasing(Construct, Buffer);
  }
  void released(BufferTy &Buffer) override FORCE_SYNC_REQUIRES(ModelLock) {
    mappings::released(Construct, Buffer);
  }

  void copyStarting(const CopyTy &Copy) override {
    Ends.copyStarting(Copy);
    Copies.begin(Copy);
  }
  void copyPlanned(const CopyTy &Copy, ArrayRef<char> Bytes) override
      FORCE_SYNC_REQUIRES(ModelLock) {
    Copies.plan(Copy, Bytes);
  }
  void copyEnded(const CopyTy &Copy) override {
    Copies.end(Copy);
    Ends.copyEnded(Copy);
  }

  void kernelPlanned(const LaunchTy &Launch) override
      FORCE_SYNC_REQUIRES(ModelLock) {
    Kernel.plan(Launch);
  }
  void kernelStarting(const LaunchTy &Launch) override {
    Kernel.begin(Launch);
    Ends.kernelStarting(Kernel.getLaunch());
  }
  void kernelFailed() override { Kernel.abandon(); }
  void kernelEnded(const LaunchTy &) override {
    Kernel.lookAtResults();
    Ends.kernelEnded(Kernel.getLaunch());
  }
  void kernelCounted(const LaunchTy &) override FORCE_SYNC_REQUIRES(ModelLock) {
    Kernel.noteResults();
  }

  void constructEnded() override {
    if (Construct.Event.Kind == ConstructKindTy::EnterData)
      mappings::entryEnded(Construct);
    if (!Construct.Tracked.Copies.empty() || !Construct.ToWatch.empty())
      Copies.finish();

    Ends.constructEnded();
    Thread.Construct = Outer;
    // A kernel's construct that launches nothing falls back to the host.
    if (Thread.Issuer && (!Construct.Tracked.isKernel() || Kernel.hasBegun()))
      Thread.Issuer->HasUsedDevice = true;
  }

private:
  const std::unique_ptr<IssuingTaskTy> OwnIssuer;
  ConstructTy Construct;
  ObservedThreadTy &Thread;
  ConstructObserverTy *const Outer;
  HostEndObserverTy Ends;
  CopyObserverTy Copies{Construct};
  KernelObserverTy Kernel{Construct};
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_OBSERVE_CONSTRUCTOBSERVER_H
