//===- AccessFilter.cpp ---------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Decides in a signal handler whether an access could matter, and queues it if
// so.
//
//===----------------------------------------------------------------------===//

#include "Host/AccessFilter.h"
#include "Core/CompilerNames.h"
#include "Host/HitQueue.h"
#include "Host/WatchTable.h"
#include "Support/LoadedObject.h"

namespace llvm::omp::target::force_sync::traps {

/// This is the code of libc and of the dynamic linker.
static RangeTy SystemCode[2];
/// This is the code of the OpenMP runtimes, and our own.
static RangeTy RuntimeCode[8];

void initialize() {
  size_t NumRuntimes = 0;
  forEachLoadedObject([&](const dl_phdr_info &Info) {
    const StringRef Path = Info.dlpi_name;
    const bool IsLibc = Path.contains("/libc.so");
    for (const ElfW(Phdr) & Segment :
         ArrayRef(Info.dlpi_phdr, Info.dlpi_phnum)) {
      if (Segment.p_type != PT_LOAD || !(Segment.p_flags & PF_X))
        continue;
      const RangeTy Code =
          RangeTy::at(Info.dlpi_addr + Segment.p_vaddr, Segment.p_memsz);
      if (IsLibc || Path.contains("/ld-linux"))
        SystemCode[IsLibc] = Code;
      else if ((isRuntimeModule(Path) || Path.contains("/libLLVM")) &&
               NumRuntimes < std::size(RuntimeCode))
        RuntimeCode[NumRuntimes++] = Code;
    }
  });
}

bool isInRuntime(const ucontext_t &Context) {
  const uintptr_t Address = arch::getInstructionAddress(Context);
  return SystemCode[0].contains(Address) ||
         any_of(RuntimeCode,
                [&](RangeTy Code) { return Code.contains(Address); });
}

RangeTy getSystemCode() { return SystemCode[0] | SystemCode[1]; }

bool isInLibc(const ucontext_t &Context) {
  const uintptr_t Address = arch::getInstructionAddress(Context);
  return SystemCode[0].contains(Address) || SystemCode[1].contains(Address);
}

namespace {
enum class LoadTy : uint8_t { Stray, Unsure, Meant };
} // namespace

/// libc loads whole vectors, and so reads on past a string that is next door.
/// The registers that it got its arguments in tell what it is working on.
static LoadTy classifyLoadOfLibc(const WatchTy &Watch, RangeTy Load,
                                 const ucontext_t &Context) {
  constexpr uintptr_t ShortCopy = 4096;
  const auto [First, Second, Third] = arch::getArguments(Context);
  if (Third <= ShortCopy && RangeTy::at(Second, Third).contains(Load))
    return LoadTy::Meant;
  // The second argument is the source of a copy, and the first a string.
  const size_t NumSurelyUsed = Watch.Range.contains(Second)
                                   ? sizeof(double)
                                   : Watch.Range.contains(First);
  if (!NumSurelyUsed)
    return LoadTy::Stray;
  return Watch.findChanged(RangeTy::at(Load.Begin, NumSurelyUsed))
             ? LoadTy::Meant
             : LoadTy::Unsure;
}

void queueAccess(const OperandTy &Operand, uintptr_t InstructionAddress,
                 SeenTy Seen, const ucontext_t &Context) {
  const bool MayStray =
      !Operand.IsWrite && isInLibc(Context) &&
      (!Operand.IsExact ||
       (Operand.LaneSize && Operand.Range.size() >= arch::SmallestStrayLoad));
  bool Matters = false, IsMeant = Operand.IsJoined && !MayStray;
  Watches.forEachOverlap(Operand.Range, [&](WatchTy &Watch) {
    if (!Watch.isHarmedBy(Operand.Range, Operand.IsWrite))
      return;
    Watch.noteUseBy(HostThreadTy::get().Actor);
    // A store of the value that was there changes nothing.
    if (!Watch.isArmed() || (Operand.IsWrite && Seen == SeenTy::AfterItRan &&
                             Watch.isSurelyUnwritten(Operand.Range)))
      return;
    const LoadTy Load = MayStray
                            ? classifyLoadOfLibc(Watch, Operand.Range, Context)
                            : LoadTy::Unsure;
    Matters |= Load != LoadTy::Stray || Seen == SeenTy::AsFault;
    IsMeant |= Load == LoadTy::Meant;
  });
  // A string may end within a register that libc has loaded.
  const uint8_t LaneSize =
      MayStray ? std::min<uint8_t>(Operand.LaneSize, 4) : Operand.LaneSize;
  if (Matters)
    hits::submit({HitTy::Instruction, Operand.Range, Operand.IsWrite, true,
                  IsMeant ? uint8_t{0} : LaneSize, InstructionAddress, "",
                  !Operand.IsExact && Seen == SeenTy::AfterItRan});
}

void queueNextReads(HostThreadTy &Thread, const ucontext_t &Context) {
  Thread.StepAddress = arch::getInstructionAddress(Context);
  for (const OperandTy &Operand : arch::decodeNext(Context).Operands) {
    if (!Operand.Range)
      continue;
    Thread.IsNextStepDecoded = Operand.IsExact;
    if (!Operand.IsExact)
      Watches.forEachOverlap(Operand.Range, [&](WatchTy &Watch) {
        Watch.noteUseBy(Thread.Actor);
        if (Watch.NeedsFollowing && Watch.isArmed())
          Watch.lose(Watch.GapIfUnfollowed);
      });
    else if (Operand.IsWrite)
      Thread.StepWrite = Operand.Range;
    else
      queueAccess(Operand, Thread.StepAddress, SeenTy::BeforeItRuns, Context);
  }
}

} // namespace llvm::omp::target::force_sync::traps
