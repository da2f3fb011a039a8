//===- Probes.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Finds the host's statement for each copy that a search has found to be
// missing.
//
//===----------------------------------------------------------------------===//

#include "Check/Observe/Probes.h"

namespace llvm::omp::target::force_sync {

ProbesTy::ProbesTy(ConstructServicesTy &Services, int Rank)
    : Services(Services), Model(Services.Model) {
  const json::Object Request =
      parseObject(getenv(ProbesVariable)).value_or(json::Object());
  for (const auto &[Index, Entry] : enumerate(getList(Request, "probes")))
    if (const json::Object *Object = Entry.getAsObject())
      if (CureRecordTy Cure = CureRecordTy::fromJSON(*Object);
          Cure.isCopy() && Cure.Rank == Rank)
        Probes.push_back({std::move(Cure), Index, nullptr});
}

void ProbesTy::disarm(function_ref<bool(const ProbeTy &)> IsOver) {
  {
    const GuardTy Guard(ModelLock);
    ClockTy Over;
    for (ProbeTy &Probe : Probes)
      if (Probe.Task && IsOver(Probe))
        Over.add(std::exchange(Probe.Task, nullptr)->Stamp);
    if (Over.getStamps().empty())
      return;
    Over.join();
  }
  const GuardTy Guard(SystemLock);
  Services.Watcher.endWhatIsOver();
  Services.Watcher.commit();
}

uint64_t ProbesTy::constructBegan() {
  const uint64_t Number = ++NumConstructs;
  disarm([&](const ProbeTy &Probe) {
    return Probe.Cure.Kind == CureKindTy::Upload &&
           Number >= Probe.Cure.BeforeConstruct;
  });
  return Number;
}

void ProbesTy::downloadBegan(RangeTy Host) {
  disarm([&](const ProbeTy &Probe) {
    return Probe.Cure.Kind == CureKindTy::Download &&
           Host.contains(Probe.Watched);
  });
}

BufferRefTy ProbesTy::findBuffer(const CureRecordTy &Cure) const {
  BufferRefTy Latest;
  auto Consider = [&](const BufferRefTy &Buffer) {
    if (Buffer->Host.size() >= Cure.Offset + Cure.NumBytes &&
        (Buffer->Variable ? getBaseName(Buffer->Variable->Text) : "") ==
            Cure.Variable &&
        (!Latest || Latest->Number < Buffer->Number))
      Latest = Buffer;
  };
  Model.Buffers.forEach(Consider);
  // The kernel's own construct may have ended the mapping.
  if (!Latest && Cure.Kind == CureKindTy::Download)
    for (const BufferTableTy::ReleasedTy &Released :
         Model.Buffers.getReleased())
      Consider(Released.Buffer);
  return Latest;
}

void ProbesTy::arm(ProbeTy &Probe, const BufferTy &Buffer,
                   ConstructTy &Construct) {
  const bool IsDownload = Probe.Cure.Kind == CureKindTy::Download;
  const TaskRefTy Outsider =
      Model.Graph.createImplicit(*TaskGraphTy::beginTeam(nullptr));
  Probe.Task = Model.Graph.createTask(*Outsider, {}, /*IsTarget=*/true);
  Probe.Watched =
      RangeTy::at(Buffer.Host.Begin + Probe.Cure.Offset, Probe.Cure.NumBytes);
  AccessTy Access = Construct.makeAccess(
      Probe.Watched, IsDownload ? ActionTy::Download : ActionTy::Upload,
      IsDownload, Buffer.Variable);
  Access.IsOnHost = true;
  Access.Task = Probe.Task;
  Access.Occurrence = FirstProbeOccurrence + Probe.Index;
  Model.HasSeenNowait = true;
  HostCopyTy &Copy = Construct.ToWatch.emplace_back(HostCopyTy{
      Access, Construct.Issuer.Stack->findOwner(Probe.Watched.Begin)});
  Copy.NumSteps = limits::StepsAfterANowait;
}

void ProbesTy::constructEnding(ConstructTy &Construct, uint64_t Number) {
  const std::string Selector = SiteListTy::getExactSelector(
      Services.Sites.locate(*Construct.Place.Site));
  const GuardTy Guard(ModelLock);
  for (ProbeTy &Probe : Probes) {
    const CureRecordTy &Cure = Probe.Cure;
    const bool IsDue =
        Cure.Kind == CureKindTy::Upload
            ? Number == Cure.AfterConstruct && Number < Cure.BeforeConstruct
            : !Probe.Task && Selector == Cure.Selector;
    if (const BufferRefTy Buffer = IsDue ? findBuffer(Cure) : nullptr)
      arm(Probe, *Buffer, Construct);
  }
}

} // namespace llvm::omp::target::force_sync
