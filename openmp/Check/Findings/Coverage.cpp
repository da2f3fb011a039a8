//===- Coverage.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What a check has looked at, and the sentences that say what it has not.
//
//===----------------------------------------------------------------------===//

#include "Check/Findings/Coverage.h"
#include "Check/Findings/Wording.h"
#include "Core/Limits.h"
#include "Support/Text.h"

namespace llvm::omp::target::force_sync {

std::string describeGap(GapTy Gap, const FrameTy &Site,
                        const NameTy *Variable) {
  static constexpr struct {
    const char *Reason, *Advice;
    size_t Limit;
  } Rows[] = {
#define GAP(Id, ...) {__VA_ARGS__},
#include "Core/Gaps.def"
  };
  const auto &Row = Rows[static_cast<size_t>(Gap)];
  const std::string Reason =
      fillIn(Row.Reason, {Variable ? printable(Variable->Text) : "its data",
                          std::to_string(Row.Limit)});
  return (Site.Line ? "at " + Site.describe() + ", " : "") + Reason + " (" +
         Row.Advice + ")";
}

CoverageWriterTy::CoverageWriterTy(SiteTableTy &Sites, CensusWriterTy &Census)
    : Sites(Sites), Census(Census) {
  write();
}

void CoverageWriterTy::update(const NewsTy &News) {
  for (const NewsTy::MissedTy &Missed : News.Gaps)
    Census.noteGap(describeGap(Missed.Gap,
                               Missed.Site
                                   ? FrameTy::from(Sites.locate(*Missed.Site))
                                   : FrameTy(),
                               Missed.Variable),
                   /*IsOfRuntime=*/Missed.Gap == GapTy::OwnRuntime);
  Counts = News.Counts;
  // A finding in a loop brings news at each step, and must not fill the disk.
  auto IsDue = [&](uint64_t Now, uint64_t Before) {
    return Now > Before && (Now >= 2 * Before || HasFinished);
  };
  if (IsDue(Counts.NumTasks, Written.NumTasks) ||
      IsDue(Counts.NumUnwatched, Written.NumUnwatched))
    write();
}

void CoverageWriterTy::write() {
  Census.noteProgress(Written = Counts, GapIfCutShort);
}

void CoverageWriterTy::noteOpenWatches(SiteTy &Site) {
  if (HasFinished || !GapIfCutShort.empty())
    return;
  // Finding a call's line takes a child process, which is not worth it here.
  GapIfCutShort =
      describeGap(GapTy::CutShort,
                  Site.IsLocated ? FrameTy::from(Site.Location) : FrameTy());
  write();
}

void CoverageWriterTy::finish() {
  HasFinished = true;
  GapIfCutShort.clear();
  write();
}

} // namespace llvm::omp::target::force_sync
