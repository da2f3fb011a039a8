//===- CompilerNames.h ------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Parsers for the locations and names that clang leaves in a program. They
// allocate nothing and accept any text, unlike SourceInfo, which also drops the
// directory and aborts on a semicolon in a path.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CORE_COMPILERNAMES_H
#define OMPSYNC_CORE_COMPILERNAMES_H

#include "Support/Location.h"

#include <optional>

namespace llvm::omp::target::force_sync {

/// Parses ";file;function;line;column;;". Anything else is an unknown location,
/// and so is one of flang, which has no file.
LocationTy parseSourceLocation(StringRef Text);
/// The same, but it keeps a line that comes with no true file, as flang's do.
LocationTy parsePartialLocation(StringRef Text);

/// Returns the expression in ";expression;file;line;column;;" or in flang's
/// ";file;name;line;column;;", or all of a text of another form. It is empty if
/// the compiler did not know it.
StringRef parseVariableName(StringRef Text);
/// Returns whether such a text is in one of flang's forms.
bool isFortranVariable(StringRef Text);

/// The name of a Fortran procedure without its mangling; any other as it is.
StringRef describeFunction(StringRef Name);

/// Whether it is the function that the user's program starts in.
inline bool isMain(StringRef Function) {
  return Function == "main" || Function == "MAIN" || Function == "_QQmain";
}

/// The frames of the OpenMP runtimes say nothing about the user's program.
bool isRuntimeModule(StringRef Path);

struct KernelNameTy {
  /// The enclosing function, still mangled.
  StringRef Function;
  unsigned Line = 0;
};

/// Parses "__omp_offloading_<device>_<file>_<function>_l<line>", with whatever
/// the compiler appends for the kernel's parts.
std::optional<KernelNameTy> parseKernelName(StringRef Name);

/// Whether \p Symbol is \p Kernel or a part that was outlined from it.
bool isPartOfKernel(StringRef Symbol, StringRef Kernel);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CORE_COMPILERNAMES_H
