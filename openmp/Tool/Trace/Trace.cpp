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

#include <fstream>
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
  ProcessTraceTy(json::OStream &JSON, int Number, const json::Object &Header,
                 unsigned RankDigits)
      : JSON(JSON), Number(Number) {
    std::string Name =
        formatv("pid {0} on {1}", Header.getInteger("pid").value_or(0),
                Header.getString("host").value_or(""));
    if (std::optional<int64_t> Rank = Header.getInteger("rank")) {
      // Perfetto sorts processes by name.
      std::string Digits = std::to_string(*Rank);
      Digits.insert(0, RankDigits - std::min<size_t>(RankDigits, Digits.size()),
                    '0');
      Name = formatv("rank {0} ({1})", Digits, Name);
      emit("M", "process_sort_index", 0,
           {{"args", json::Object{{"sort_index", *Rank}}}});
    }
    emit("M", "process_name", 0, {{"args", json::Object{{"name", Name}}}});
  }

  ~ProcessTraceTy() {
    for (auto &[Id, Start] : Open)
      emitOperation(Start, "unfinished");
  }

  Error add(json::Object &&Entry, StringRef Line) {
    constexpr size_t MaxOpen = 100000, MaxOpenSize = size_t{64} << 20;
    const int64_t Id = Entry.getInteger("id").value_or(0);
    const std::optional<StringRef> Event = Entry.getString("event");
    Now = std::max(Now, Entry.getInteger("time_us").value_or(0));
    const auto Start = Open.find(Id);
    if (Event == "start") {
      OpenSize +=
          Line.size() - (Start == Open.end() ? 0 : Start->second.Line.size());
      Open[Id] = {Line.str(), getThread(Entry)};
      if (Open.size() > MaxOpen || OpenSize > MaxOpenSize)
        return createStringError(
            "the limit of " + Twine(MaxOpen) + " unfinished operations, or " +
            rt::describeSize(MaxOpenSize) +
            " of them, is passed; were the lines of their ends filtered out?");
    } else if (Event == "end" && Start != Open.end()) {
      Now = Entry.getInteger("time_us").value_or(Now);
      emitOperation(Start->second,
                    Entry.getString("status").value_or("unknown"));
      OpenSize -= Start->second.Line.size();
      Open.erase(Start);
    } else if (Event == "finding") {
      const std::string Summary = rt::getText(Entry, "summary");
      emit("i", Summary, 0,
           {{"cat", "finding"},
            {"ts", Now},
            {"s", "p"},
            {"args", std::move(Entry)}});
    } else if (Event == "report") {
      const bool HasStart = Start != Open.end();
      if (HasStart && Entry.getString("cause") != "timeout" &&
          Entry.getBoolean("certain") == true)
        Start->second.HasFailed = true;
      const std::string Summary =
          Entry.getString("summary").value_or("report").str();
      emit("i", Summary, HasStart ? Start->second.Thread : 0,
           {{"ts", Now},
            {"s", HasStart ? "t" : "p"},
            {"args", std::move(Entry)}});
    }
    return Error::success();
  }

private:
  /// Kept as text, which takes a twentieth of the memory.
  struct StartTy {
    std::string Line;
    int64_t Thread = 0;
    bool HasFailed = false;
  };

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

  void emitOperation(const StartTy &Record, StringRef Status) {
    json::Object Start = *parseObject(Record.Line);
    const int64_t Thread = getThread(Start),
                  Begin = Start.getInteger("time_us").value_or(Now);
    if (Threads.insert(Thread).second)
      emit("M", "thread_name", Thread,
           {{"args", json::Object{{"name", formatv("thread {0}", Thread)}}}});
    // An operation that a signal killed has a report but no end.
    if (Record.HasFailed && Status == "unfinished")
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
  std::map<int64_t, StartTy> Open;
  size_t OpenSize = 0;
  std::set<int64_t> Threads;
};

class TraceTy final : public rt::LogVisitorTy {
public:
  TraceTy(json::OStream &JSON, unsigned RankDigits)
      : JSON(JSON), RankDigits(RankDigits) {}

  void visitProcess(const json::Object &Header) override {
    Process.emplace(JSON, ++NumProcesses, Header, RankDigits);
  }
  Error visitEntry(json::Object Entry, StringRef Line) override {
    return Process->add(std::move(Entry), Line);
  }
  void visitDamage(const Twine &Warning) override { printWarning(Warning); }

private:
  json::OStream &JSON;
  const unsigned RankDigits;
  int NumProcesses = 0;
  std::optional<ProcessTraceTy> Process;
};

/// Reads no more of a log than whose it is.
struct HeaderReaderTy final : rt::LogVisitorTy {
  void visitProcess(const json::Object &Header) override {
    Rank = Header.getInteger("rank").value_or(-1);
  }
  Error visitEntry(json::Object, StringRef) override {
    return createStringError("enough");
  }
  void visitDamage(const Twine &) override {}

  std::optional<int64_t> Rank;
};
} // namespace

/// Nothing unless \p Path is a log that can be read twice; -1 if it has no
/// rank.
static std::optional<int64_t> readRank(const std::string &Path) {
  HeaderReaderTy Reader;
  if (sys::fs::is_regular_file(Path)) {
    std::ifstream Log(Path);
    consumeError(rt::readLog(Log, Path, Reader));
  }
  return Reader.Rank;
}

static Error convert(const std::string &Path, TraceTy &Trace) {
  std::ifstream Log(Path);
  if (!Log || sys::fs::is_directory(Path))
    return fileError("read", Path,
                     Log ? make_error_code(std::errc::is_a_directory)
                         : errnoAsErrorCode());
  return rt::readLog(Log, Path, Trace);
}

Expected<int> traceMain(const WordsTy &Logs) {
  if (Logs.empty() || OutputPath.empty())
    return createStringError("name the logs and the output, as in `omp-sync "
                             "trace ops.jsonl -o trace.json`");
  // As `-o *.jsonl` would, without naming it among the logs.
  if (!rt::isStream(OutputPath) && readRank(OutputPath))
    return createStringError("-o would overwrite the log " + quote(OutputPath));
  std::multimap<int64_t, std::string> ByRank;
  for (const std::string &Log : Logs) {
    if (sys::fs::is_regular_file(Log) && sys::fs::equivalent(Log, OutputPath))
      return createStringError("-o would overwrite its input " + quote(Log));
    ByRank.emplace(readRank(Log).value_or(-1), Log);
  }
  Expected<std::string> Output = chooseJSONOutput(OutputPath);
  if (!Output)
    return Output.takeError();
  Error Err = rt::writeOutput(*Output, [&](raw_ostream &OS) {
    json::OStream JSON(OS);
    Error Result = Error::success();
    JSON.object([&] {
      JSON.attributeArray("traceEvents", [&] {
        TraceTy Trace(
            JSON, std::to_string(std::max<int64_t>(ByRank.rbegin()->first, 0))
                      .size());
        for (const auto &[Rank, Log] : ByRank)
          if (!Result)
            Result = convert(Log, Trace);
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
