//===- SARIF.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Findings as SARIF 2.1.0.
//
//===----------------------------------------------------------------------===//

#include "Tool/Common/SARIF.h"
#include "Tool/Common/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

namespace ompsync {

/// Braces in a message would stand for its arguments.
static json::Object makeMessage(const std::string &Text) {
  std::string Escaped;
  for (const char Next : rt::toUTF8(Text))
    Escaped.append(Next == '{' || Next == '}' ? 2 : 1, Next);
  return json::Object{{"text", std::move(Escaped)}};
}

/// A file below the current folder is relative to it, as a repository's are.
static json::Object makeArtifact(StringRef Path) {
  const std::optional<std::string> Relative = makeRelative(Path);
  SmallString<128> Full(makeAbsolute(Path));
  sys::path::remove_dots(Full, /*remove_dot_dot=*/true);
  std::string URI = Relative ? "" : "file://";
  for (const char Next : Relative.value_or(Full.str().str()))
    if (isAlnum(Next) || StringRef("/-._~").contains(Next))
      URI += Next;
    else
      URI += "%" + toHex(StringRef(&Next, 1));
  return json::Object{{"uri", std::move(URI)}};
}

/// A compiler counts a line's bytes, and SARIF its characters.
static size_t countColumn(StringRef Path, const rt::FrameTy &Frame) {
  const std::unique_ptr<MemoryBuffer> Source = readFile(Path);
  StringRef Rest = Source->getBuffer();
  for (unsigned Line = 1; Line < Frame.Line && !Rest.empty(); ++Line)
    Rest = Rest.split('\n').second;
  const StringRef Before = Rest.take_front(Frame.Column - 1);
  auto IsTrailing = [](char Byte) { return (Byte & 0xC0) == 0x80; };
  return Frame.Column -
         (json::isUTF8(Before) ? count_if(Before, IsTrailing) : 0);
}

/// GitHub refuses a whole log if one result has no file, so the program's
/// binary stands for an unknown line.
json::Object SARIFTy::makeLocation(const rt::FrameTy &Frame) {
  const std::string &Path =
      Frame.Line ? Files.find(Frame).front() : Files.getProgram();
  json::Object Region{{"startLine", std::max(Frame.Line, 1U)}};
  if (Frame.Line && Frame.Column)
    Region["startColumn"] = countColumn(Path, Frame);
  return json::Object{{"physicalLocation",
                       json::Object{{"artifactLocation", makeArtifact(Path)},
                                    {"region", std::move(Region)}}}};
}

void SARIFTy::add(StringRef Rule, StringRef Level, const std::string &Message,
                  const rt::FrameTy &Place, const PlacesTy &Related) {
  if (!is_contained(Rules, Rule))
    Rules.push_back(Rule.str());
  json::Array Locations{makeLocation(Place)}, Others;
  for (const auto &[Frame, Remark] : Related)
    if (Frame.Line) {
      json::Object Location = makeLocation(Frame);
      Location["id"] = Others.size();
      Location["message"] = makeMessage(Remark);
      Others.push_back(std::move(Location));
    }
  Results.push_back(json::Object{{"ruleId", Rule.str()},
                                 {"level", Level.str()},
                                 {"message", makeMessage(Message)},
                                 {"locations", std::move(Locations)},
                                 {"relatedLocations", std::move(Others)}});
}

void SARIFTy::add(const rt::FindingRecordTy &Finding) {
  PlacesTy Related{{Finding.Second.getLead(), "the other side"}};
  for (const rt::SideTy &Side : make_first_range(Finding.Others))
    Related.emplace_back(Side.getLead(), "a further side");
  if (Finding.Wait)
    Related.emplace_back(*Finding.Wait, "the wait that comes too late");
  add(Finding.Kind,
      Finding.IsCertain   ? "error"
      : Finding.LeadScore ? "note"
                          : "warning",
      Finding.Summary + ". To fix it, " + Finding.Advice + ".",
      Finding.First.getLead(), Related);
}

static json::Object makeReplacement(const EditTy &Edit) {
  // The end of a file's last line may be missing, and only bytes can say so.
  const bool AreLines = Edit.Old.empty() || Edit.Old.back() == '\n';
  if (!AreLines || !json::isUTF8(Edit.New))
    return json::Object{
        {"deletedRegion", json::Object{{"byteOffset", Edit.Offset},
                                       {"byteLength", Edit.Old.size()}}},
        {"insertedContent", json::Object{{"binary", encodeBase64(Edit.New)}}}};
  return json::Object{
      {"deletedRegion",
       json::Object{{"startLine", Edit.Line},
                    {"startColumn", 1},
                    {"endLine", Edit.Line + count(Edit.Old, '\n')},
                    {"endColumn", 1}}},
      {"insertedContent", json::Object{{"text", Edit.New}}}};
}

void SARIFTy::addFix(const std::string &Description, ArrayRef<EditTy> Edits) {
  std::map<std::string, json::Array> ByFile;
  for (const EditTy &Edit : Edits)
    ByFile[Edit.Path].push_back(makeReplacement(Edit));
  json::Array Changes;
  for (auto &[Path, Replacements] : ByFile)
    Changes.push_back(json::Object{{"artifactLocation", makeArtifact(Path)},
                                   {"replacements", std::move(Replacements)}});
  if (!Changes.empty())
    (*Results.back().getAsObject())["fixes"] =
        json::Array{json::Object{{"description", makeMessage(Description)},
                                 {"artifactChanges", std::move(Changes)}}};
}

std::string SARIFTy::format(bool IsComplete,
                            ArrayRef<std::string> Notes) const {
  json::Array RuleList, Notifications;
  for (const std::string &Rule : Rules)
    RuleList.push_back(json::Object{{"id", Rule}});
  for (const std::string &Note : Notes)
    Notifications.push_back(
        json::Object{{"level", "note"}, {"message", makeMessage(Note)}});
  json::Object Driver{{"name", "omp-sync"},
                      {"version", OMP_SYNC_VERSION},
                      {"rules", std::move(RuleList)}};
  json::Object Invocation{
      {"executionSuccessful", IsComplete},
      {"toolExecutionNotifications", std::move(Notifications)}};
  json::Object Run{{"tool", json::Object{{"driver", std::move(Driver)}}},
                   {"invocations", json::Array{std::move(Invocation)}},
                   {"columnKind", "unicodeCodePoints"},
                   {"results", json::Array(Results)}};
  constexpr StringLiteral Schema =
      "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
      "sarif-schema-2.1.0.json";
  return formatv("{0:2}\n", json::Value(json::Object{
                                {"$schema", Schema},
                                {"version", "2.1.0"},
                                {"runs", json::Array{std::move(Run)}}}));
}

} // namespace ompsync
