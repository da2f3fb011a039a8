//===- HostCode.h -----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The stretch of the host's code that works on some data between two uses of
// the device.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_FIX_HOSTCODE_H
#define OMPSYNC_TOOL_FIX_HOSTCODE_H

#include "Tool/Fix/Spelling.h"

namespace ompsync::fix {

/// Statements of one block.
struct StretchTy {
  const NodeTy *First, *Last;
};

class HostCodeTy {
public:
  /// \p Launch is a kernel's stack, which may lead through code with no source.
  HostCodeTy(const ProgramTy &Program, ArrayRef<const NodeTy *> Launch);

  bool usesDevice(const NodeTy &Node) const { return Device.isIn(Node); }
  bool runsKernel(const NodeTy &Node) const { return Kernels.isIn(Node); }

  /// Returns the statements around \p Seen that read, or with \p IsWrite may
  /// write, the data. No loop that holds them is without a use of the device.
  StretchTy findStretch(const NodeTy &Seen, const SpellingTy &Data,
                        bool IsWrite) const;

  /// Returns the nearest statement that runs before the first of \p Stack and
  /// \p Fits. A loop or a directive that encloses it is offered too.
  static const NodeTy *findEarlier(ArrayRef<const NodeTy *> Stack,
                                   function_ref<bool(const NodeTy &)> Fits);

  /// Returns false only if the source shows that no kernel writes the data.
  bool mayKernelsWrite(const SpellingTy &Data) const;

private:
  const ProgramTy &Program;
  /// The last leaves out the updates, which neither map nor compute.
  ReachTy Device, Kernels, KernelsAndMaps;
  DenseSet<StringRef> Functions;
};

/// Returns whether control can leave \p Node other than by its end.
bool jumpsOut(const NodeTy &Node);

} // namespace ompsync::fix

#endif // OMPSYNC_TOOL_FIX_HOSTCODE_H
