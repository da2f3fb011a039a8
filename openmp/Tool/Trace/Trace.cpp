//===- Trace.cpp ----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// omp-sync trace: merges logs into a Chrome trace. It holds one line and the
// unfinished operations in memory, whatever the size of the logs.
//
//===----------------------------------------------------------------------===//

#include "Formats/Log.h"
#include "Support/Text.h"
#include "Tool/Common/Console.h"
#include "Tool/Common/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <map>
#include <set>

namespace ompsync {

static cl::opt<std::string>
    OutputPath("o", cl::sub(TraceCommand), cl::value_desc("file"),
               cl::desc("The trace to write; - for stdout"));

namespace {
/// Converts the events of one process.
class ProcessTraceTy {
public:
  /// Pids can repeat between nodes, so \p Number stands for the process.
  ProcessTraceTy(json::OStream &JSON, int Number, const json::Object &Header)
      : JSON(JSON), Number(Number) {
    std::string Name =
        formatv("pid {0} on {1}", Header.getInteger("pid").value_or(0),
                Header.getString("host").value_or(""));
    if (std::optional<int64_t> Rank = Header.getInteger("rank")) {
      Name = formatv("rank {0} ({1})", *Rank, Name);
      emit("M", "process_sort_index", 0,
           {{"args", json::Object{{"sort_index", *Rank}}}});
    }
    emit("M", "process_name", 0, {{"args", json::Object{{"name", Name}}}});
  }

  ~ProcessTraceTy() {
    for (auto &[Id, Start] : Open)
      emitOperation(std::move(Start), "unfinished");
  }

  void add(json::Object Entry) {
    const int64_t Id = Entry.getInteger("id").value_or(0);
    const std::optional<StringRef> Event = Entry.getString("event");
    Now = std::max(Now, Entry.getInteger("time_us").value_or(0));
    const auto Start = Open.find(Id);
    if (Event == "start") {
      Open[Id] = std::move(Entry);
    } else if (Event == "end" && Start != Open.end()) {
      Now = Entry.getInteger("time_us").value_or(Now);
      emitOperation(std::move(Start->second),
                    Entry.getString("status").value_or("unknown"));
      Open.erase(Start);
    } else if (Event == "report") {
      const bool HasStart = Start != Open.end();
      if (HasStart && Entry.getString("cause") != "timeout" &&
          Entry.getBoolean("certain") == true)
        Start->second["failed"] = true;
      const std::string Summary =
          Entry.getString("summary").value_or("report").str();
      emit("i", Summary, HasStart ? getThread(Start->second) : 0,
           {{"ts", Now},
            {"s", HasStart ? "t" : "p"},
            {"args", std::move(Entry)}});
    }
  }

private:
  static int64_t getThread(const json::Object &Start) {
    return Start.getInteger("thread").value_or(0);
  }

  void emit(StringRef Phase, StringRef Name, int64_t Thread,
            std::initializer_list<json::Object::KV> Fields) {
    json::Object Event(Fields);
    Event["ph"] = Phase;
    Event["name"] = Name;
    Event["pid"] = Number;
    Event["tid"] = Thread;
    JSON.value(std::move(Event));
  }

  void emitOperation(json::Object Start, StringRef Status) {
    const int64_t Thread = getThread(Start),
                  Begin = Start.getInteger("time_us").value_or(Now);
    if (Threads.insert(Thread).second)
      emit("M", "thread_name", Thread,
           {{"args", json::Object{{"name", formatv("thread {0}", Thread)}}}});
    // An operation that a signal killed has a report but no end.
    if (Start.erase("failed") && Status == "unfinished")
      Status = "failed";
    std::string Name = Status == "ok" ? "" : Status.upper() + ": ";
    Name += Start.getString("kind").value_or("operation");
    if (std::optional<StringRef> Variable = Start.getString("variable"))
      Name += " " + Variable->str();
    if (std::optional<StringRef> File = Start.getString("file"))
      Name += formatv(" {0}:{1}", sys::path::filename(*File),
                      Start.getInteger("line").value_or(0));
    const std::string Id =
        formatv("{0}.{1}", Number, Start.getInteger("id").value_or(0));
    const bool IsSynchronized = Start.getBoolean("synchronized") != false;
    for (StringRef Key : {"event", "time_us", "thread"})
      Start.erase(Key);
    Start["status"] = Status;
    const int64_t End = std::max(Now, Begin + 1);
    if (IsSynchronized)
      return emit("X", Name, Thread,
                  {{"cat", Status},
                   {"ts", Begin},
                   {"dur", End - Begin},
                   {"args", std::move(Start)}});
    // Queued operations overlap, which the slices of a thread must not.
    emit("b", Name, Thread,
         {{"cat", Status},
          {"id2", json::Object{{"local", Id}}},
          {"ts", Begin},
          {"args", std::move(Start)}});
    emit("e", Name, Thread,
         {{"cat", Status}, {"id2", json::Object{{"local", Id}}}, {"ts", End}});
  }

  json::OStream &JSON;
  const int Number;
  int64_t Now = 0;
  std::map<int64_t, json::Object> Open;
  std::set<int64_t> Threads;
};

class TraceTy final : public rt::LogVisitorTy {
public:
  explicit TraceTy(json::OStream &JSON) : JSON(JSON) {}

  void visitProcess(const json::Object &Header) override {
    Process.emplace(JSON, ++NumProcesses, Header);
  }
  Error visitEntry(json::Object Entry) override {
    Process->add(std::move(Entry));
    return Error::success();
  }
  void visitDamage(const Twine &Warning) override { printWarning(Warning); }

private:
  json::OStream &JSON;
  int NumProcesses = 0;
  std::optional<ProcessTraceTy> Process;
};
} // namespace

Expected<int> traceMain(const WordsTy &Logs) {
  if (Logs.empty() || OutputPath.empty())
    return createStringError("name the logs and the output, as in `omp-sync "
                             "trace ops.jsonl -o trace.json`");
  // As `-o *.jsonl` would, without naming it among the logs.
  if (rt::isLog(OutputPath))
    return createStringError("-o would overwrite the log " + quote(OutputPath));
  for (const std::string &Log : Logs)
    if (sys::fs::equivalent(Log, OutputPath))
      return createStringError("-o would overwrite its input " + quote(Log));
  Error Err = writeFile(OutputPath, [&](raw_ostream &OS) {
    json::OStream JSON(OS);
    Error Result = Error::success();
    JSON.object([&] {
      JSON.attributeArray("traceEvents", [&] {
        TraceTy Trace(JSON);
        for (const std::string &Log : Logs)
          if (!Result)
            Result = rt::readLog(Log, Trace);
      });
    });
    OS << '\n';
    return Result;
  });
  if (Err)
    return std::move(Err);
  return 0;
}

} // namespace ompsync
