//===- Properties.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What must hold of each parser for any input. The seeded tests and the fuzzer
// share these.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_UNIT_PROPERTIES_H
#define OMPSYNC_UNIT_PROPERTIES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

struct PropertyTy {
  const char *Parser;
  bool (*Holds)(llvm::StringRef Input);
};

llvm::ArrayRef<PropertyTy> getProperties();

#endif // OMPSYNC_UNIT_PROPERTIES_H
