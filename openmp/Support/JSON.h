//===- JSON.h ---------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What our formats need besides LLVM's JSON.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_JSON_H
#define OMPSYNC_SUPPORT_JSON_H

#include "Support/Location.h"

#include "llvm/Support/JSON.h"

namespace llvm::omp::target::force_sync {

/// A JSON string of any bytes; those that are not UTF-8 become U+FFFD. It
/// allocates only for them, and otherwise borrows from \p Text.
json::Value toJSONText(StringRef Text);
/// The same, as a copy.
std::string toUTF8(const std::string &Text);

/// Adds "file", "line", "column" and "function", as far as they are known.
void addLocation(json::OStream &JSON, const LocationTy &Location);

void addFields(json::OStream &JSON, const json::Object &Object);

/// Returns nothing if \p Line is not a whole JSON object.
std::optional<json::Object> parseObject(StringRef Line);

/// The value of \p Key; empty or zero if it is absent or of another type.
std::string getText(const json::Object &Object, StringRef Key);
ArrayRef<json::Value> getList(const json::Object &Object, StringRef Key);
uint64_t getCount(const json::Object &Object, StringRef Key);

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_JSON_H
