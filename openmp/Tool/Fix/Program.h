//===- Program.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The sources of the program that ran, and where in them the device is used.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_FIX_PROGRAM_H
#define OMPSYNC_TOOL_FIX_PROGRAM_H

#include "Tool/Common/SourceFiles.h"
#include "Tool/Fix/Source.h"

#include "llvm/ADT/DenseSet.h"

namespace ompsync::fix {

/// Some statements, and the calls that lead to them. Calls go by name alone, so
/// this errs towards yes.
struct ReachTy {
  DenseSet<const NodeTy *> Nodes;
  DenseSet<StringRef> Functions;

  /// Returns whether running \p Node may run one of the statements.
  bool isIn(const NodeTy &Node) const;
};

struct CallTy {
  const NodeTy *Statement;
  std::vector<TokensTy> Arguments;
};

class ProgramTy {
public:
  ProgramTy(ArrayRef<rt::SiteRecordTy> Sites, const WordsTy &Command);

  /// Each fails, with a reason for the user, unless the source can be trusted.
  Expected<const NodeTy *> findStatement(const rt::FrameTy &Frame);
  /// A site is a directive, or a call of the OpenMP library. \p Key is of data
  /// that it names, if any is known.
  Expected<const NodeTy *> findSite(const rt::FrameTy &Frame,
                                    StringRef Key = "");
  /// Returns the statement of \p Side and those that led to it, one for each
  /// function and the innermost first. Code with no source is left out.
  Expected<std::vector<const NodeTy *>> findStack(const rt::SideTy &Side);
  Error checkCurrent(const SourceTy &Source);

  /// The directives and calls of the library that the run has reached.
  ArrayRef<const NodeTy *> getSites() const { return SiteNodes; }
  /// These look at the files of the sites and of the stacks so far.
  std::vector<const NodeTy *>
  collect(function_ref<bool(const NodeTy &)> Fits) const;
  std::vector<CallTy> findCallers(const NodeTy &Function) const;
  ReachTy findReach(ArrayRef<const NodeTy *> Nodes) const;

private:
  /// Returns null if the file cannot be read, or its name fits several.
  const SourceTy *load(const rt::FrameTy &Frame);

  SourceFilesTy Files;
  std::map<std::string, std::unique_ptr<SourceTy>> Sources;
  std::map<const SourceTy *, std::string> WhyOutdated;
  std::vector<const NodeTy *> SiteNodes;
};

} // namespace ompsync::fix

#endif // OMPSYNC_TOOL_FIX_PROGRAM_H
