//===- CompilerNames.cpp --------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Parsers for the locations and names that clang leaves in a program.
//
//===----------------------------------------------------------------------===//

#include "Core/CompilerNames.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

namespace llvm::omp::target::force_sync {

LocationTy parsePartialLocation(StringRef Text) {
  if (!Text.consume_front(";") || !Text.consume_back(";;"))
    return {};
  // From the right, since only the path can hold the separator.
  auto [BeforeColumn, Column] = Text.rsplit(';');
  auto [BeforeLine, Line] = BeforeColumn.rsplit(';');
  LocationTy Location;
  std::tie(Location.File, Location.Function) = BeforeLine.rsplit(';');
  if (Line.getAsInteger(10, Location.Line) ||
      Column.getAsInteger(10, Location.Column))
    return {};
  return Location;
}

LocationTy parseSourceLocation(StringRef Text) {
  const LocationTy Location = parsePartialLocation(Text);
  return Location.isKnown() && Location.File != "FIRModule" ? Location
                                                            : LocationTy();
}

StringRef parseVariableName(StringRef Text) {
  if (Text.starts_with(";unknown;unknown;"))
    return {};
  if (!Text.consume_front(";"))
    return Text;
  // flang has the file first. A file has a dot in its name, and a variable of
  // Fortran has none.
  const auto [First, Rest] = Text.split(';');
  const StringRef Second = Rest.split(';').first;
  const StringRef Extension = First.rsplit('.').second;
  const bool IsFortranName =
      !Second.empty() && !Second.contains('.') && !Second.contains('/');
  if (!IsFortranName || Extension.empty())
    return First;
  return Second == "unknown" ? "" : Second;
}

bool isFortranVariable(StringRef Text) {
  const StringRef Name = parseVariableName(Text);
  // A global has its symbol's name, and any other comes after its file.
  return Name.starts_with("_Q") || Name.begin() > Text.begin() + 1;
}

StringRef describeFunction(StringRef Name) {
  if (!Name.starts_with("_Q"))
    return Name;
  // In flang's names each part is in lower case, after a capital for its kind.
  Name = Name.split('.').first;
  return Name == "_QQmain" ? "MAIN"
                           : Name.substr(Name.find_last_of("EFMPQS") + 1);
}

std::optional<KernelNameTy> parseKernelName(StringRef Name) {
  if (!Name.consume_front("__omp_offloading_"))
    return std::nullopt;
  for (int Id = 0; Id < 2; ++Id) {
    StringRef Digits = Name.take_while(isHexDigit);
    Name = Name.drop_front(Digits.size());
    if (Digits.empty() || !Name.consume_front("_"))
      return std::nullopt;
  }
  // The function's own name may hold "_l1" too; the last one is the line.
  for (size_t At = Name.rfind("_l"); At != StringRef::npos && At != 0;
       At = Name.take_front(At).rfind("_l")) {
    unsigned Line;
    if (!Name.drop_front(At + 2).take_while(isDigit).getAsInteger(10, Line))
      return KernelNameTy{Name.take_front(At), Line};
  }
  return std::nullopt;
}

bool isPartOfKernel(StringRef Symbol, StringRef Kernel) {
  return Symbol.consume_front(Kernel) &&
         (Symbol.empty() || Symbol.starts_with(".") ||
          Symbol.starts_with("_debug__"));
}

bool isRuntimeModule(StringRef Path) {
  const StringRef Name = sys::path::filename(Path);
  return Name.starts_with("libomptarget.so") || Name.starts_with("libomp.so") ||
         Name.starts_with("libiomp5") || Name.starts_with("libffi.so") ||
         Name.starts_with("libomp-sync-");
}

} // namespace llvm::omp::target::force_sync
