//===- JSON.cpp -----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What our formats need besides LLVM's JSON.
//
//===----------------------------------------------------------------------===//

#include "Support/JSON.h"

namespace llvm::omp::target::force_sync {

json::Value toJSONText(StringRef Text) {
  if (json::isUTF8(Text))
    return Text;
  return json::fixUTF8(Text);
}

std::string toUTF8(const std::string &Text) {
  return json::isUTF8(Text) ? Text : json::fixUTF8(Text);
}

void addLocation(json::OStream &JSON, const LocationTy &Location) {
  if (Location.isKnown()) {
    JSON.attribute("file", toJSONText(Location.File));
    JSON.attribute("line", Location.Line);
    JSON.attribute("column", Location.Column);
  }
  if (!Location.Function.empty())
    JSON.attribute("function", toJSONText(Location.Function));
}

void addFields(json::OStream &JSON, const json::Object &Object) {
  for (const auto &[Key, Value] : Object)
    JSON.attribute(Key, Value);
}

std::optional<json::Object> parseObject(StringRef Line) {
  // Our formats are shallow, and the parser recurses on whatever it is given.
  constexpr size_t MaxOpenings = 4096;
  if (Line.count('[') + Line.count('{') > MaxOpenings)
    return std::nullopt;
  std::optional<json::Value> Value = expectedToStdOptional(json::parse(Line));
  if (!Value || !Value->getAsObject())
    return std::nullopt;
  return std::move(*Value->getAsObject());
}

std::string getText(const json::Object &Object, StringRef Key) {
  return Object.getString(Key).value_or("").str();
}

uint64_t getCount(const json::Object &Object, StringRef Key) {
  return std::max<int64_t>(Object.getInteger(Key).value_or(0), 0);
}

ArrayRef<json::Value> getList(const json::Object &Object, StringRef Key) {
  const json::Array *List = Object.getArray(Key);
  return List ? ArrayRef(List->data(), List->size()) : ArrayRef<json::Value>();
}

} // namespace llvm::omp::target::force_sync
