//===- Context.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Reading a thread of AArch64 from its signal frame.
//
//===----------------------------------------------------------------------===//

#include "Arch/AArch64/Context.h"

#include <algorithm>
#include <csignal>

namespace llvm::omp::target::force_sync::aarch64 {

/// After the general registers, a frame has a list of records. One of them may
/// say where the list goes on.
template <typename RecordTy>
static const RecordTy *findRecord(const ucontext_t &Context, uint32_t Magic) {
  for (auto At = reinterpret_cast<uintptr_t>(Context.uc_mcontext.__reserved);
       ;) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto *Head = reinterpret_cast<const _aarch64_ctx *>(At);
    if (!Head->size)
      return nullptr;
    if (Head->magic == Magic)
      return reinterpret_cast<const RecordTy *>(Head);
    At = Head->magic == EXTRA_MAGIC
             ? reinterpret_cast<const extra_context *>(Head)->datap
             : At + Head->size;
  }
}

RegistersTy getRegisters(const ucontext_t &Context) {
  const mcontext_t &Machine = Context.uc_mcontext;
  RegistersTy Registers;
  std::copy_n(Machine.regs, RegistersTy::StackPointer, Registers.General);
  Registers.General[RegistersTy::StackPointer] = Machine.sp;
  Registers.State = Machine.pstate;
  uint64_t ZeroBlock = 0;
  asm("mrs %0, dczid_el0" : "=r"(ZeroBlock));
  Registers.ZeroBlockSize = size_t{4} << (ZeroBlock & 15);
  if (const auto *Vectors = findRecord<sve_context>(Context, SVE_MAGIC)) {
    Registers.VectorSize = Vectors->vl;
    // The registers are left out if the thread is not using them.
    const size_t NumQuadwords = sve_vq_from_vl(Vectors->vl);
    if (Vectors->head.size >= SVE_SIG_CONTEXT_SIZE(NumQuadwords))
      Registers.Predicates = reinterpret_cast<const uint8_t *>(Vectors) +
                             SVE_SIG_PREGS_OFFSET(NumQuadwords);
  }
  return Registers;
}

std::optional<uint64_t> findSyndrome(const ucontext_t &Context) {
  const auto *Record = findRecord<esr_context>(Context, ESR_MAGIC);
  return Record ? std::optional<uint64_t>(Record->esr) : std::nullopt;
}

uint32_t *findFloatingPointControl(ucontext_t &Context) {
  const auto *Record = findRecord<fpsimd_context>(Context, FPSIMD_MAGIC);
  return Record ? const_cast<uint32_t *>(&Record->fpcr) : nullptr;
}

} // namespace llvm::omp::target::force_sync::aarch64
