//===- Stack.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The host backtrace of a report.
//
//===----------------------------------------------------------------------===//

#include "Support/Stack.h"

#include <unwind.h>

namespace llvm::omp::target::force_sync {

void StackTy::capture(bool IsInSignalHandler) {
  Size = 0;
  IsBeforeSignalFrame = IsInSignalHandler;
  auto Visit = [](_Unwind_Context *Context, void *Data) {
    auto &Stack = *static_cast<StackTy *>(Data);
    int WasInterrupted = 0;
    const uintptr_t Pc = _Unwind_GetIPInfo(Context, &WasInterrupted);
    if (WasInterrupted)
      Stack.IsBeforeSignalFrame = false;
    const uintptr_t Within = WasInterrupted ? Pc : Pc - 1;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto *Instruction = reinterpret_cast<const void *>(Within);
    if (!Stack.IsBeforeSignalFrame && (Pc || WasInterrupted))
      Stack.Frames[Stack.Size++] = Instruction;
    return Stack.Size < MaxFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(Visit, this);
}

} // namespace llvm::omp::target::force_sync
