//===- ProtectedPages.cpp -------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Catches the host's accesses of whole pages.
//
//===----------------------------------------------------------------------===//

#include "Check/ProtectedPages.h"
#include "Check/BorrowedSignal.h"
#include "Check/Memory.h"

#include "llvm/ADT/STLExtras.h"

#include <cerrno>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

namespace llvm::omp::target::force_sync {

namespace pages {
namespace {
/// The handler reads these with no lock. One that is closed keeps its range.
struct RegionTy {
  std::atomic<uintptr_t> Begin{0}, End{0};
  std::atomic<bool> IsProtected{false};
  std::atomic<unsigned> NumHarmless{0};

  RangeTy getRange() const { return {Begin, End}; }
};
} // namespace

static RegionTy Regions[256];
static std::atomic<size_t> NumRegions{0};
static HitHandlerTy HandleHit;
static uintptr_t PageSize;

static void openPages(RangeTy Range) {
  mprotect(Range.getPointer(), Range.size(), PROT_READ | PROT_WRITE);
}

static void openRegion(RegionTy &Region) {
  if (Region.IsProtected) {
    openPages(Region.getRange());
    Region.IsProtected = false;
  }
}

static MutableArrayRef<RegionTy> getRegions() { return {Regions, NumRegions}; }

static bool isWriteFault([[maybe_unused]] const ucontext_t &Context) {
#ifdef __x86_64__
  return Context.uc_mcontext.gregs[REG_ERR] & 2;
#else
  return false;
#endif
}

static void handleFault(int, siginfo_t *Info, void *Context);
static BorrowedSignalTy FaultSignal(SIGSEGV, handleFault);

static void handleFault(int, siginfo_t *Info, void *Context) {
  const auto Address = reinterpret_cast<uintptr_t>(Info->si_addr);
  const auto &Machine = *static_cast<ucontext_t *>(Context);
  const int SavedErrno = errno;
  bool WasOurs = false;
  for (RegionTy &Region : getRegions()) {
    if (Info->si_code != SEGV_ACCERR || !Region.getRange().contains(Address))
      continue;
    WasOurs = true;
    if (!Region.IsProtected)
      continue;
    constexpr unsigned MaxHarmless = 64;
    openPages({Address & -PageSize, (Address & -PageSize) + PageSize});
    if (!HandleHit({Address, true, isWriteFault(Machine), &Machine}) ||
        ++Region.NumHarmless > MaxHarmless)
      openRegion(Region);
    errno = SavedErrno;
    return;
  }
  // Another thread may have opened it since the fault.
  const bool IsOpenNow = WasOurs && isWritable(Address);
  errno = SavedErrno;
  if (!IsOpenNow)
    FaultSignal.passOn(Info, Context);
}

void initialize(HitHandlerTy OnHit) {
  HandleHit = OnHit;
  PageSize = sysconf(_SC_PAGESIZE);
}

RangeTy getWholePages(RangeTy Buffer) {
  return RangeTy{(Buffer.Begin + PageSize - 1) & -PageSize,
                 Buffer.End & -PageSize} &
         Buffer;
}

bool protect(RangeTy Pages, bool CatchesReads) {
  RegionTy *Free = nullptr;
  for (RegionTy &Region : getRegions()) {
    if (Region.IsProtected && Region.getRange() & Pages)
      return Region.getRange().contains(Pages);
    Free = Region.IsProtected || Free ? Free : &Region;
  }
  // Opening them would make a constant table writable.
  if (!isWritable(Pages.Begin) || !isWritable(Pages.End - 1))
    return !CatchesReads;
  if (!Free && NumRegions == std::size(Regions))
    return false;
  Free = Free ? Free : &Regions[NumRegions++];
  FaultSignal.take();
  Free->Begin = Pages.Begin;
  Free->End = Pages.End;
  Free->NumHarmless = 0;
  Free->IsProtected = true;
  if (mprotect(Pages.getPointer(), Pages.size(),
               CatchesReads ? PROT_NONE : PROT_READ))
    openRegion(*Free);
  return Free->IsProtected;
}

void release(RangeTy Range) {
  for (RegionTy &Region : getRegions())
    if (Region.getRange() & Range)
      openRegion(Region);
}

void standBack() {
  release({0, UINTPTR_MAX});
  FaultSignal.giveBack();
}

} // namespace pages

} // namespace llvm::omp::target::force_sync
