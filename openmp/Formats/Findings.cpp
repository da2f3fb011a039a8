//===- Findings.cpp -------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What `check` finds.
//
//===----------------------------------------------------------------------===//

#include "Formats/Findings.h"
#include "Support/Text.h"

#include "llvm/Support/Path.h"

namespace llvm::omp::target::force_sync {

std::string FrameTy::describe() const {
  if (Line)
    return printable(File) + ":" + std::to_string(Line);
  return Function.empty() ? "an unknown line"
                          : "an unknown line of " + printable(Function);
}

FrameTy FrameTy::fromJSON(const json::Object *Object) {
  if (!Object)
    return {};
  return {getText(*Object, "file"), getText(*Object, "function"),
          static_cast<unsigned>(getCount(*Object, "line")),
          static_cast<unsigned>(getCount(*Object, "column"))};
}

json::Object FrameTy::toJSON() const {
  return json::Object{{"file", toUTF8(File)},
                      {"line", Line},
                      {"column", Column},
                      {"function", toUTF8(Function)}};
}

json::Array writeFrames(ArrayRef<FrameTy> Frames) {
  json::Array List;
  for (const FrameTy &Frame : Frames)
    List.push_back(Frame.toJSON());
  return List;
}

std::vector<FrameTy> readFrames(const json::Array *List) {
  std::vector<FrameTy> Frames;
  for (size_t I = 0; List && I < List->size(); ++I)
    Frames.push_back(FrameTy::fromJSON((*List)[I].getAsObject()));
  return Frames;
}

SideTy SideTy::fromJSON(const json::Object *Object) {
  SideTy Side{FrameTy::fromJSON(Object), {}, {}};
  if (!Object)
    return Side;
  Side.Stack = readFrames(Object->getArray("stack"));
  if (const json::Object *Launch = Object->getObject("launch"))
    Side.Launch = FrameTy::fromJSON(Launch);
  return Side;
}

json::Object SideTy::toJSON() const {
  json::Object Object = FrameTy::toJSON();
  Object["stack"] = writeFrames(Stack);
  if (Launch)
    Object["launch"] = Launch->toJSON();
  return Object;
}

static constexpr StringLiteral DetailKeys[] = {
    "released",  "offset", "element", "device_value",
    "cpu_value", "used",   "mapped"};

static void readReplayFields(const json::Object &Object,
                             FindingRecordTy &Record) {
  for (const json::Value &Value : getList(Object, "statements"))
    if (const json::Object *Statement = Value.getAsObject())
      Record.Statements.push_back({SideTy::fromJSON(Statement),
                                   Statement->getString("access") == "write",
                                   getText(*Statement, "by")});
  if (const json::Object *Host = Object.getObject("host"))
    Record.Host = SideTy::fromJSON(Host);
  Record.Cause = getText(Object, "cause");
  Record.IsScalar = Object.getBoolean("scalar") == true;
  Record.LaunchNumber = getCount(Object, "launch");
  for (const StringRef Key : DetailKeys)
    if (const json::Value *Value = Object.get(Key))
      Record.Details[Key] = *Value;
}

static void writeReplayFields(const FindingRecordTy &Record,
                              json::Object &Object) {
  json::Array Statements;
  for (const StatementTy &Statement : Record.Statements) {
    json::Object Entry = Statement.toJSON();
    Entry["access"] = Statement.IsWrite ? "write" : "read";
    if (!Statement.By.empty())
      Entry["by"] = Statement.By;
    Statements.push_back(std::move(Entry));
  }
  if (!Statements.empty())
    Object["statements"] = std::move(Statements);
  if (Record.Host)
    Object["host"] = Record.Host->toJSON();
  if (!Record.Cause.empty())
    Object["cause"] = Record.Cause;
  if (Record.IsScalar)
    Object["scalar"] = true;
  if (Record.LaunchNumber)
    Object["launch"] = Record.LaunchNumber;
  for (const auto &[Key, Value] : Record.Details)
    Object[Key] = Value;
}

bool FindingRecordTy::isMatchedBy(SiteListTy &Sites) const {
  bool IsMatch = false;
  for (const SideTy *Side : {&First, &Second}) {
    IsMatch |= Side->Line && Sites.match(Side->getLocation());
    for (const FrameTy &Caller : Side->Stack)
      IsMatch |= Caller.Line && Sites.match(Caller.getLocation());
  }
  for (const StatementTy &Statement : Statements)
    IsMatch |= Statement.Line && Sites.match(Statement.getLocation());
  return IsMatch;
}

std::string FindingRecordTy::getKey() const {
  auto Describe = [](const SideTy &Side) {
    std::string Text = Side.describe();
    for (const FrameTy &Frame : Side.Stack)
      Text += " " + Frame.describe();
    return Text + "\n";
  };
  const std::string One = Describe(First), Other = Describe(Second);
  // In a loop, each side of a race comes first in its turn.
  if (Kind == "race")
    return std::min(One, Other) + std::max(One, Other);
  // One kernel may do the same to two variables, which are two faults.
  return Kind + "\n" + One + Other + Variable;
}

std::string FindingRecordTy::getCause() const {
  const FrameTy &Lead = First.getLead();
  if (!Lead.Line)
    return getKey();
  const std::string Cause =
      Kind + (LeadScore ? " lead\n" : "\n") + Lead.describe();
  return Kind == "race" ? Cause : Cause + "\n" + Variable;
}

void FindingRecordTy::unifySpellings() {
  auto Respell = [&](FrameTy &Frame) {
    for (const std::string &File : {First.File, Second.File})
      if (const std::string Tail =
              "/" + sys::path::remove_leading_dotslash(File).str();
          !File.empty() && StringRef("/" + Frame.File).ends_with(Tail)) {
        Frame.File = File;
        return;
      }
  };
  SmallVector<SideTy *> Sides{&Second, &First};
  for (StatementTy &Statement : Statements)
    Sides.push_back(&Statement);
  if (Host)
    Sides.push_back(&*Host);
  for (SideTy *Side : Sides) {
    Respell(*Side);
    for_each(Side->Stack, Respell);
    if (Side->Launch)
      Respell(*Side->Launch);
  }
  if (Wait)
    Respell(*Wait);
}

FindingRecordTy FindingRecordTy::fromJSON(const json::Object &Object) {
  FindingRecordTy Record;
  Record.Kind = getText(Object, "kind");
  Record.Variable = getText(Object, "variable");
  Record.IsCertain = Object.getBoolean("certain") == true;
  Record.IsSuppressed = Object.getBoolean("suppressed") == true;
  Record.IsShown = Object.getBoolean("shown") == true;
  // Stored journals have the score under "lead".
  Record.LeadScore =
      std::max(getCount(Object, "lead"), getCount(Object, "score"));
  Record.Count = getCount(Object, "count");
  Record.First = SideTy::fromJSON(Object.getObject("first"));
  Record.Second = SideTy::fromJSON(Object.getObject("second"));
  if (const json::Object *Wait = Object.getObject("wait"))
    Record.Wait = FrameTy::fromJSON(Wait);
  Record.Summary = getText(Object, "summary");
  Record.Advice = getText(Object, "advice");
  Record.Text = getText(Object, "text");
  readReplayFields(Object, Record);
  for (const json::Value &Rank : getList(Object, "ranks"))
    Record.Ranks.push_back(static_cast<int>(Rank.getAsInteger().value_or(0)));
  // Stored journals hold a list, of which the first is the nowait's.
  if (const auto List = getList(Object, "selectors"); !List.empty())
    Record.Selector = List.front().getAsString().value_or("");
  for (const json::Value &Occurrence : getList(Object, "occurrences"))
    Record.Occurrences.push_back(Occurrence.getAsInteger().value_or(0));
  return Record;
}

json::Object FindingRecordTy::toJSON(bool ForSearch) const {
  json::Object Object{{"kind", Kind},
                      {"certain", IsCertain},
                      {"variable", toUTF8(Variable)},
                      {"count", Count},
                      {"first", First.toJSON()},
                      {"second", Second.toJSON()},
                      {"summary", Summary},
                      {"advice", Advice},
                      {"text", Text}};
  if (Wait)
    Object["wait"] = Wait->toJSON();
  writeReplayFields(*this, Object);
  if (LeadScore) {
    Object["lead"] = true;
    Object["score"] = LeadScore;
  }
  json::Array Sides;
  for (const auto &[Side, Name] : Others) {
    json::Object Entry = Side.toJSON();
    Entry["variable"] = toUTF8(Name);
    Sides.push_back(std::move(Entry));
  }
  if (!Sides.empty())
    Object["others"] = std::move(Sides);
  if (IsSuppressed)
    Object["suppressed"] = true;
  if (!Ranks.empty()) {
    Object["rank"] = Ranks.front();
    Object["ranks"] = json::Array(Ranks);
  }
  if (ForSearch) {
    Object["selectors"] = json::Array{Selector};
    Object["occurrences"] = json::Array(Occurrences);
  }
  return Object;
}

void ReplayCountsTy::add(const ReplayCountsTy &Other) {
  NumKernels += Other.NumKernels;
  NumKernelsReplayed += Other.NumKernelsReplayed;
  NumLaunches += Other.NumLaunches;
  NumLaunchesReplayed += Other.NumLaunchesReplayed;
}

ReplayCountsTy ReplayCountsTy::fromJSON(const json::Object &Object) {
  return {getCount(Object, "total_kernels"), getCount(Object, "kernels"),
          getCount(Object, "total_launches"), getCount(Object, "launches")};
}

json::Object ReplayCountsTy::toJSON() const {
  return json::Object{{"kernels", NumKernelsReplayed},
                      {"total_kernels", NumKernels},
                      {"launches", NumLaunchesReplayed},
                      {"total_launches", NumLaunches}};
}

} // namespace llvm::omp::target::force_sync
