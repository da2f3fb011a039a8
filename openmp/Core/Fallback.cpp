//===- Fallback.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Reads the program's own code for the walk that finds a fallback.
//
//===----------------------------------------------------------------------===//

#include "Core/Fallback.h"
#include "Arch/Machine.h"
#include "Support/Memory.h"

#include <unwind.h>

namespace llvm::omp::target::force_sync {

FallbackTy findFallback(const void *ReturnAddress) {
  auto FindFunction = [](uintptr_t Address) {
    // It takes a return address, and so looks at the byte before.
    return _Unwind_FindEnclosingFunction(
        RangeTy::at(Address + 1, 0).getPointer());
  };
  return findFallback(
      reinterpret_cast<uintptr_t>(ReturnAddress),
      [&](uintptr_t Address, KnownValuesTy &Known) {
        constexpr uintptr_t SmallestPage = 4096;
        uint8_t Code[FlowBytes] = {};
        const RangeTy Wanted = RangeTy::at(Address, FlowBytes);
        if (!readSafely(Wanted, Code) &&
            !readSafely(Wanted &
                            RangeTy::at(Address & -SmallestPage, SmallestPage),
                        Code))
          return FlowTy{FlowTy::Trap};
        FlowTy Flow = arch::followInstruction(Code, Address, Known);
        if (Flow.Kind == FlowTy::Call &&
            FindFunction(Address) != FindFunction(Address + Flow.Size))
          Flow.Kind = FlowTy::Trap;
        return Flow;
      });
}

} // namespace llvm::omp::target::force_sync
