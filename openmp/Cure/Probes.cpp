//===- Probes.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Watches the bytes that a mirror has carried in an earlier run.
//
//===----------------------------------------------------------------------===//

#include "Cure/Probes.h"
#include "Buffers/Drivers.h"
#include "Formats/SiteList.h"
#include "Host/Wrappers.h"

namespace llvm::omp::target::force_sync {

class ProbesTy::ListenerTy final : public ConstructListenerTy {
public:
  ListenerTy(ProbesTy &Owner, const TrackedConstructTy &Construct)
      : Owner(Owner), Construct(Construct) {}

  void copyStarting(const CopyTy &Copy) override {
    Owner.disarm([&](const ProbeTy &Probe) {
      return Copy.isDownload() && Probe.Cure.Kind == CureKindTy::Download &&
             Copy.Host.contains(Probe.Watch->Range);
    });
  }

  void constructEnded() override {
    const std::string Selector = SiteListTy::getExactSelector(
        Owner.Tracker.Sites.locate(*Construct.Place.Site));
    for (ProbeTy &Probe : Owner.Probes)
      if (const CureRecordTy &Cure = Probe.Cure;
          Cure.Kind == CureKindTy::Upload
              ? Construct.Number == Cure.AfterConstruct &&
                    Construct.Number < Cure.BeforeConstruct
              : Selector == Cure.Selector)
        Owner.arm(Probe, Construct);
  }

private:
  ProbesTy &Owner;
  const TrackedConstructTy &Construct;
};

ProbesTy::ProbesTy(TrackerTy &Tracker, StringRef Request,
                   const ProcessTy &Process, CensusWriterTy &Census)
    : Tracker(Tracker), Census(Census) {
  const json::Object Object = parseObject(Request).value_or(json::Object());
  for (const auto &[Index, Entry] : enumerate(getList(Object, "probes")))
    if (const json::Object *Fields = Entry.getAsObject())
      if (CureRecordTy Cure = CureRecordTy::fromJSON(*Fields);
          Cure.isCopy() && Cure.Rank == Process.Rank.value_or(0))
        Probes.push_back({std::move(Cure), Index});
}

std::unique_ptr<ConstructListenerTy>
ProbesTy::follow(TrackedConstructTy &Construct) {
  Construct.captureStack();
  disarm([&](const ProbeTy &Probe) {
    return Probe.Cure.Kind == CureKindTy::Upload &&
           Construct.Number >= Probe.Cure.BeforeConstruct;
  });
  return std::make_unique<ListenerTy>(*this, Construct);
}

void ProbesTy::disarm(function_ref<bool(const ProbeTy &)> IsOver) {
  const GuardTy Guard(SystemLock);
  for (ProbeTy &Probe : Probes)
    if (Probe.Watch && IsOver(Probe))
      Tracker.Host.end(*std::exchange(Probe.Watch, nullptr),
                       WatchEndingTy::WaitedFor);
  Tracker.Host.commit();
}

RangeTy ProbesTy::findBytes(const CureRecordTy &Cure) {
  const GuardTy Guard(ModelLock);
  BufferRefTy Latest;
  auto Consider = [&](const BufferRefTy &Buffer) {
    if (Buffer->Host.size() >= Cure.Offset + Cure.NumBytes &&
        (Buffer->Variable ? getBaseName(Buffer->Variable->Text) : "") ==
            Cure.Variable &&
        (!Latest || Latest->Number < Buffer->Number))
      Latest = Buffer;
  };
  Tracker.Buffers.forEach(Consider);
  // The kernel's own construct may have ended the mapping.
  if (!Latest && Cure.Kind == CureKindTy::Download)
    for (const BufferTableTy::ReleasedTy &Released :
         Tracker.Buffers.getReleased())
      Consider(Released.Buffer);
  return Latest && !Latest->IsHostGone
             ? RangeTy::at(Latest->Host.Begin + Cure.Offset, Cure.NumBytes)
             : RangeTy();
}

void ProbesTy::arm(ProbeTy &Probe, const TrackedConstructTy &Construct) {
  if (const GuardTy Guard(SystemLock); Probe.Watch || Probe.IsAnswered)
    return;
  WatchRequestTy Request;
  Request.Range = findBytes(Probe.Cure);
  if (!Request.Range)
    return;
  Request.DoReadsMatter = Probe.Cure.Kind == CureKindTy::Download;
  Request.IsKnownToDriver =
      drivers::classify(Request.Range.Begin) != drivers::MemoryKindTy::Ordinary;
  Request.NumSteps = limits::StepsAfterANowait;
  Request.OnAccess =
      [this, &Probe, Owner = Construct.Stack->findOwner(Request.Range.Begin)](
          const HitTy &Hit, const StackTy &Stack)
          FORCE_SYNC_REQUIRES(SystemLock) {
            // Otherwise the bytes are no longer the variable's.
            if (Hit.Kind != HitTy::Free && !Owner.hasReturned() &&
                !Owner.isMissingFrom(Stack)) {
              const SideTy Statement = Tracker.Stacks.describeHost(
                  Tracker.Stacks.intern(Stack, Hit.InstructionAddress));
              Probe.IsAnswered = Statement.Line;
              if (Probe.IsAnswered)
                Census.noteHostLine(Probe.Index, Statement);
            }
            Tracker.Host.end(*std::exchange(Probe.Watch, nullptr),
                             WatchEndingTy::Finding);
          };
  wrapCalls();
  Tracker.Host.startServer();
  const GuardTy Guard(SystemLock);
  if (!Probe.Watch)
    Probe.Watch = Tracker.Host.start(std::move(Request));
  Tracker.Host.commit();
}

} // namespace llvm::omp::target::force_sync
