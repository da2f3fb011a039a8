//===- Symbolizer.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Turning code addresses into source locations. It asks llvm-symbolizer in a
// child process, since LLVM's library allocates and a crashed program's heap
// cannot be trusted.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_SYMBOLIZER_H
#define OMPSYNC_SUPPORT_SYMBOLIZER_H

#include "Support/Descriptor.h"
#include "Support/Environment.h"
#include "Support/Location.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <string>

namespace llvm::omp::target::force_sync {

struct CodeAddressTy {
  StringRef Module;
  uintptr_t Offset = 0;
};

/// The loaded file that holds \p Address; \p Executable names the main one.
/// Allocates nothing.
CodeAddressTy findModule(const void *Address, StringRef Executable);

struct SymbolizerCommandTy {
  /// This is the path of llvm-symbolizer, or empty if there is none.
  std::string Program;
  std::string LibraryPath;
};

SymbolizerCommandTy findSymbolizer(EnvironmentTy Environment);

/// One conversation with llvm-symbolizer, which is started at the first query.
/// All but the constructor and destructor is async-signal-safe.
class SymbolizerTy {
public:
  explicit SymbolizerTy(const SymbolizerCommandTy &Command);
  SymbolizerTy(const SymbolizerTy &) = delete;

  bool isAvailable() const { return !Program.empty(); }

  /// Visits the frames at \p Address, the innermost inlined one first. Their
  /// strings last until the next query.
  void symbolize(CodeAddressTy Address,
                 function_ref<void(const LocationTy &)> Visit);

  /// The innermost frame at \p Address.
  LocationTy locate(CodeAddressTy Address);

  /// Whether it has stopped answering.
  bool hasFailed() const { return HasFailed; }

  /// Ends the conversation, and so the symbolizer. A later query starts
  /// another.
  void stop();

private:
  bool start();
  StringRef ask(CodeAddressTy Address);

  std::string Program;
  std::string LibraryPathSetting;
  DescriptorTy Connection;
  bool HasFailed = false;
  char Answer[32768];
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_SYMBOLIZER_H
