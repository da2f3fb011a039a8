//===- CuredConstruct.h -----------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Applies the cures to the steps of one construct.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CURE_CUREDCONSTRUCT_H
#define OMPSYNC_CURE_CUREDCONSTRUCT_H

#include "Cure/Curer.h"
#include "Cure/OneThread.h"

namespace llvm::omp::target::force_sync {

class CuredConstructTy final : public ConstructListenerTy {
public:
  CuredConstructTy(CurerTy &Curer, TrackedConstructTy &Construct)
      : Curer(Curer), Mirror(Curer.Mirror), Construct(Construct),
        HasTurn(Curer.takeTurn(Construct.Thread, *Construct.Place.Site)) {}

  void bufferReady(BufferTy &Buffer) override {
    const GuardTy Guard(CarryLock);
    const bool IsZeroed = (Buffer.Host || Construct.isCall()) &&
                          Curer.Zero.apply(*Construct.Place.Site, Buffer);
    if (Mirror.isInUse())
      Mirror.adopt(Construct, Buffer, IsZeroed);
  }

  void copyStarting(const CopyTy &Copy) override {
    const GuardTy Guard(CarryLock);
    Mirror.supply(Copy.Host);
    // Or the copy would take stale bytes, and write them over the host's. An
    // earlier copy of this construct has brought them up to date already, and
    // may have changed the host since.
    if (BufferTy *Source = Copy.Source.get();
        Source && !Construct.isKernel() &&
        (Source->IsOnHostDevice ||
         Construct.Tracker.Devices.mayCopyWhileMapping()) &&
        Sources.insert(Source).second)
      Mirror.upload(Construct, *Source, Copy.Variable);
  }

  void kernelStarting(const LaunchTy &Launch) override {
    if (std::exchange(CurerTy::IsNextKernelSerial, false)) {
      one_thread::wrapForks();
      one_thread::setForThisThread(one_thread::ScopeTy::UntilTurnedOff);
    }
    if (!Mirror.isInUse())
      return;
    const GuardTy Guard(CarryLock);
    noteCopies();
    // A kernel that has to stay on the device sees what it would have on the
    // host.
    const bool IsForced = Curer.OnHost.isSelected(*Construct.Place.Site);
    for (const ReachedTy &Reached : Launch.Reach) {
      // Otherwise another thread's kernel is at work on it.
      if (Reached.WriteNumber)
        Mirror.upload(Construct, *Reached.Buffer, Reached.Variable, IsForced);
      Changed.emplace_back(Reached.Buffer, Reached.Variable);
    }
  }

  void releasing(BufferTy &Buffer) override {
    const GuardTy Guard(CarryLock);
    settle();
    Mirror.forget(Buffer);
  }

  void constructEnded() override {
    if (Construct.isKernel())
      one_thread::setForThisThread(one_thread::ScopeTy::Off);
    {
      const GuardTy Guard(CarryLock);
      settle();
    }
    if (HasTurn)
      Curer.Turn.giveBack();
  }

private:
  void noteCopies() FORCE_SYNC_REQUIRES(CarryLock) {
    // A copy that has failed may have been given any address.
    for (; NumNoted < Construct.Copies.size(); ++NumNoted)
      if (const CopyTy &Copy = Construct.Copies[NumNoted];
          Copy.Stage != CopyTy::Abandoned && !Construct.Event.HasFailed &&
          Mirror.noteCopy(Copy))
        Changed.emplace_back(Copy.Target.get(), nullptr);
  }

  /// The construct's own downloads come first, so that they count as no cure.
  void settle() FORCE_SYNC_REQUIRES(CarryLock) {
    if (!Mirror.isInUse())
      return;
    noteCopies();
    // Kernels on the host will need what a call or a kernel has left on the
    // device. Later, it could overwrite a store of the value that the host had.
    const bool IsForced = (Construct.isCall() || Construct.isKernel()) &&
                          Curer.Options.OnHost.isAll();
    for (const auto &[Buffer, Name] : Changed)
      Mirror.download(Construct, *Buffer, Name, IsForced);
    Changed.clear();
  }

  CurerTy &Curer;
  MirrorCureTy &Mirror;
  TrackedConstructTy &Construct;
  const bool HasTurn;
  size_t NumNoted = 0;
  SmallPtrSet<const BufferTy *, 2> Sources;
  /// The device may have changed these. The construct keeps them alive.
  SmallVector<std::pair<BufferTy *, const NameTy *>, 4> Changed;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CURE_CUREDCONSTRUCT_H
