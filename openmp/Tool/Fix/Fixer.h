//===- Fixer.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Turns findings and cures into edits of the user's sources. It changes no
// source itself, and offers no edit that it is not sure of.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_FIX_FIXER_H
#define OMPSYNC_TOOL_FIX_FIXER_H

#include "Tool/Fix/Rules.h"

namespace ompsync {

struct FixTy {
  /// What to do, in words. Its names are in scope where it puts them.
  std::string Advice;
  std::vector<EditTy> Edits;
  /// If there are no edits, this may say why.
  std::string WhyNone;

  /// Returns the rows of a report that show the edits, or say why none is made.
  std::string formatLines() const;
  /// Gives \p Finding this advice, in its text too.
  void reword(rt::FindingRecordTy &Finding) const;
};

class FixerTy {
public:
  /// These are of a run of \p Command. The findings are not yet grouped.
  FixerTy(ArrayRef<rt::SiteRecordTy> Sites,
          ArrayRef<rt::FindingRecordTy> Findings, const WordsTy &Command = {})
      : Sites(Sites), Findings(Findings), Command(Command) {}

  /// Each adds its edits to the patch. To ask twice adds them once. A finding
  /// stands for all that have its cause.
  FixTy fix(const rt::FindingRecordTy &Finding);
  FixTy fix(const rt::CureRecordTy &Cure,
            const std::optional<rt::SideTy> &Host);
  /// \p Races are those that were seen of the nowait at \p Site.
  FixTy fixWait(const rt::SiteRecordTy &Site,
                ArrayRef<const rt::FindingRecordTy *> Races);

  /// Writes the patch to the file of --fix, if that was given.
  Error writePatch() const;

private:
  FixTy follow(std::string Advice,
               function_ref<Error(fix::ProgramTy &, fix::PlanTy &)> Rule);

  const std::vector<rt::SiteRecordTy> Sites;
  const std::vector<rt::FindingRecordTy> Findings;
  const WordsTy Command;
  /// The sources are read only once there is something to fix.
  std::optional<fix::ProgramTy> Program;
  fix::ChangesTy Patch;
};

/// Settles the file of --fix. It fails now if writing would later, or if the
/// file is one of \p OtherOutputs.
Error choosePatchOutput(ArrayRef<std::string> OtherOutputs);
bool wantsPatch();

} // namespace ompsync

#endif // OMPSYNC_TOOL_FIX_FIXER_H
