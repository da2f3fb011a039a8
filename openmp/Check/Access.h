//===- Access.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// One use of some memory, by a construct or by the host.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_ACCESS_H
#define OMPSYNC_CHECK_ACCESS_H

#include "Check/ChangeMap.h"
#include "Check/TaskGraph.h"
#include "Core/CallStacks.h"
#include "Core/Events.h"

namespace llvm::omp::target::force_sync {

/// A construct, an API call or a statement of the host, as it was reached.
struct PlaceTy {
  /// Null for the host.
  SiteTy *Site = nullptr;
  CallStackTy *Stack = nullptr;
  const NameTy *Kernel = nullptr;
};

enum class ActionTy : uint8_t {
  Upload,
  Download,
  PeerCopy,
  Kernel,
  Release,
  HostAccess,
  /// A function of libc or MPI was handed the memory.
  HostCall,
  HostFree,
  HostReturn,
};

struct AccessTy {
  RangeTy Range;
  ActionTy Action = ActionTy::HostAccess;
  bool IsWrite = false, IsOnHost = false;
  /// Otherwise it is inferred, as a kernel's reads are.
  bool IsSeen = true;
  /// Its kernel maps these bytes to and from. Unordered kernels do that with a
  /// table or a total, and the mapping's count keeps them right.
  bool IsRoundTrip = false;
  /// A release or a copy that happens only as a mapping's count leaves or
  /// reaches zero.
  bool IsByCount = false;
  /// Only a few of its bytes were compared.
  bool IsProbe = false;
  /// The bytes that a write has changed; null for all.
  ChangesTy Changes;
  /// The other end of a copy.
  uintptr_t Counterpart = 0;
  const NameTy *Variable = nullptr;
  StringRef Callee;
  PlaceTy Place;
  TaskRefTy Task;
  /// Which of its site's tasks that is, from one; zero if it is no nowait.
  uint64_t Occurrence = 0;
  OwnerTy Owner;

  bool isByHost() const { return Action >= ActionTy::HostAccess; }
  RangeTy findChanged(RangeTy Within) const {
    if (!IsWrite)
      return {};
    return Changes ? Changes->findSpan(Within & Range) : Within & Range;
  }
};

enum class ConflictTy : uint8_t { None, Possible, Certain };

/// Whether it matters that nothing orders \p Second after \p First.
ConflictTy findConflict(const AccessTy &First, const AccessTy &Second);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_ACCESS_H
