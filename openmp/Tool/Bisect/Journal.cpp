//===- Journal.cpp --------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The work folder of a search, and the record from which the search resumes.
//
//===----------------------------------------------------------------------===//

#include "Tool/Bisect/Journal.h"
#include "Formats/SavedFiles.h"
#include "Support/JSONLinesFile.h"
#include "Support/Text.h"
#include "Tool/Common/Console.h"
#include "Tool/Common/Files.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace ompsync {

using rt::saved::JournalName;

static constexpr int FormatVersion = 5;

static std::string chooseFolder(bool Resume) {
  const std::string Prefix = "omp-sync-bisect.";
  unsigned Latest = 0;
  for (const std::string &Path : listFolder(".")) {
    StringRef Name = sys::path::filename(Path);
    if (unsigned Number;
        Name.consume_front(Prefix) && !Name.getAsInteger(10, Number))
      Latest = std::max(Latest, Number);
  }
  if (Resume && Latest)
    return Prefix + std::to_string(Latest);
  // Another search may be starting here at the same moment.
  while (sys::fs::create_directory(Prefix + std::to_string(++Latest),
                                   /*IgnoreExisting=*/false) ==
         std::errc::file_exists)
    ;
  return Prefix + std::to_string(Latest);
}

std::string getFileStamp(StringRef Path) {
  sys::fs::file_status Status;
  return sys::fs::status(Path, Status) || !sys::fs::is_regular_file(Status)
             ? ""
             : std::to_string(
                   Status.getLastModificationTime().time_since_epoch().count());
}

JournalTy::~JournalTy() {
  if (File >= 0)
    close(File);
}

std::string JournalTy::getPath(const Twine &Name) const {
  return joinPath(AbsoluteFolder, Name);
}

Error JournalTy::open(StringRef Requested, bool Resume) {
  IsFolderNew = !sys::fs::exists(Requested);
  Folder = Requested.empty() ? chooseFolder(Resume) : Requested.str();
  SmallString<128> Absolute;
  std::error_code Failure = sys::fs::create_directories(Folder);
  if (!Failure)
    Failure = sys::fs::real_path(Folder, Absolute);
  if (Failure)
    return createStringError(toString(fileError("make", Folder, Failure)) +
                             "; name another with --work-dir");
  AbsoluteFolder = Absolute.str();

  const std::string Path = getPath(JournalName);
  if (!sys::fs::exists(Path) && !listFolder(Folder).empty())
    return createStringError(
        quote(Folder) +
        " is not empty and holds no search; name a new folder with --work-dir");
  if (sys::fs::exists(Path) && !Resume)
    return createStringError(quote(Folder) +
                             " holds a search already; add --resume to go on "
                             "with it, or name another folder");
  File = ::open(Path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (File < 0)
    return fileError("write", Path, errnoAsErrorCode());
  if (flock(File, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
    return createStringError("another search is running in " + quote(Folder));
  return Error::success();
}

static RunRecordTy readRun(const json::Object &Entry, unsigned Number) {
  RunRecordTy Run{rt::getText(Entry, "key"), rt::getText(Entry, "failure"),
                  Entry.getNumber("seconds").value_or(0), Number,
                  rt::getCount(Entry, "delay_ms")};
  for (const json::Value &Cure : rt::getList(Entry, "cures"))
    if (const json::Object *Object = Cure.getAsObject())
      Run.Cures.push_back(rt::CureRecordTy::fromJSON(*Object));
  for (const json::Value &Text : rt::getList(Entry, "left_out"))
    Run.CuresLeftOut.emplace_back(Text.getAsString().value_or(""));
  for (const json::Value &Line : rt::getList(Entry, "host"))
    if (const json::Object *Object = Line.getAsObject())
      Run.HostLines[rt::getCount(*Object, "probe")] = {
          rt::FrameTy::fromJSON(Object),
          rt::readFrames(Object->getArray("stack")),
          {}};
  return Run;
}

Error JournalTy::load(const std::string &Identity, const std::string &Context) {
  const std::string Path = getPath(JournalName);
  // What follows the last newline was cut off.
  std::string Text = readFile(Path)->getBuffer().str();
  Text.resize(Text.rfind('\n') + 1);
  SmallVector<StringRef> Lines;
  SplitString(Text, Lines, "\n");
  // The first format has no context and no stamps.
  bool HasStamps = true;
  // The run that collected the sites is the last that holds whatever they are.
  unsigned FirstWithSites = 0, LastWithFewerSites = 0;
  for (auto [Index, Line] : enumerate(Lines)) {
    const json::Object Entry = parseObject(Line).value_or(json::Object());
    const std::optional<StringRef> Event = Entry.getString("event");
    if (Index == 0 && Event == "search") {
      const int64_t Version = Entry.getInteger("version").value_or(0);
      if (Version < 1 || Version > FormatVersion)
        return createStringError(quote(Path) +
                                 " is from a later release of omp-sync");
      HasStamps = Version > 1;
      if (Entry.getString("identity") != Identity ||
          (HasStamps && Entry.getString("context") != Context))
        return createStringError(
            "the search in " + quote(Folder) +
            " had another command, other options or another build of the "
            "program; start a new one without --resume");
    } else if (Index != 0 && Event == "site") {
      Sites.push_back(rt::SiteRecordTy::fromJSON(Entry));
      LastWithFewerSites = NumRuns + 1;
      if (!FirstWithSites)
        FirstWithSites = NumRuns + 1;
      if (HasStamps &&
          Entry.getString("stamp") != getFileStamp(Sites.back().Module))
        return createStringError(
            quote(Sites.back().Module) + " has changed since the search in " +
            quote(Folder) + "; start a new one without --resume");
    } else if (Index != 0 && Event == "found") {
      Findings.push_back(rt::FindingRecordTy::fromJSON(Entry));
    } else if (Index != 0 && Event == "run") {
      Stored.emplace(rt::getText(Entry, "key"), readRun(Entry, ++NumRuns));
    } else {
      return createStringError(
          rt::printable(Path) + ":" + Twine(Index + 1) +
          ": the journal is damaged; start a new search without --resume");
    }
  }
  IsLoaded = true;
  // A site that was not yet known was deferred, whatever the trial said.
  for (auto Next = Stored.begin(); Next != Stored.end();)
    if (const unsigned Number = Next->second.Number;
        Number > FirstWithSites && Number <= LastWithFewerSites)
      Next = Stored.erase(Next);
    else
      ++Next;
  if (ftruncate(File, NumRuns ? static_cast<off_t>(Text.size()) : 0))
    return fileError("write", Path, errnoAsErrorCode());
  if (NumRuns)
    return Error::success();
  Sites.clear();
  Findings.clear();
  return append(json::Object{{"event", "search"},
                             {"version", FormatVersion},
                             {"identity", Identity},
                             {"context", Context}});
}

Error JournalTy::append(json::Object Entry) const {
  if (rt::writeAll(File, formatv("{0}\n", json::Value(std::move(Entry))).str()))
    return Error::success();
  return fileError("write", getPath(JournalName), errnoAsErrorCode());
}

Error JournalTy::recordSites(ArrayRef<rt::SiteRecordTy> NewSites) {
  for (const rt::SiteRecordTy &Site : NewSites) {
    Sites.push_back(Site);
    json::Object Entry = Site.toJSON();
    Entry["event"] = "site";
    Entry["stamp"] = getFileStamp(Site.Module);
    if (Error Err = append(std::move(Entry)))
      return Err;
  }
  return Error::success();
}

Error JournalTy::recordFindings(std::vector<rt::FindingRecordTy> NewFindings) {
  Findings = std::move(NewFindings);
  for (const rt::FindingRecordTy &Finding : Findings) {
    json::Object Entry = Finding.toJSON(/*ForSearch=*/true);
    Entry["event"] = "found";
    if (Error Err = append(std::move(Entry)))
      return Err;
  }
  return Error::success();
}

std::optional<RunRecordTy> JournalTy::takeStored(const std::string &Key) {
  const auto Next = Stored.lower_bound(Key);
  if (Next == Stored.end() || Next->first != Key)
    return std::nullopt;
  return std::move(Stored.extract(Next).mapped());
}

Error JournalTy::record(RunRecordTy &Run) {
  Run.Number = ++NumRuns;
  json::Object Entry{{"event", "run"},
                     {"key", Run.Key},
                     {"failure", rt::toJSONText(Run.Failure)},
                     {"seconds", Run.Seconds}};
  if (Run.DelayMs)
    Entry["delay_ms"] = Run.DelayMs;
  auto Add = [&](StringRef List, json::Value Item) {
    Entry.try_emplace(List, json::Array())
        .first->second.getAsArray()
        ->push_back(std::move(Item));
  };
  for (const rt::CureRecordTy &Cure : Run.Cures)
    Add("cures", Cure.toJSON());
  for (const std::string &Text : Run.CuresLeftOut)
    Add("left_out", rt::toJSONText(Text));
  for (const auto &[Probe, Line] : Run.HostLines) {
    json::Object Object = Line.toJSON();
    Object["probe"] = Probe;
    Object["stack"] = rt::writeFrames(Line.Stack);
    Add("host", std::move(Object));
  }
  return append(std::move(Entry));
}

void JournalTy::removeScratch(StringRef Prefix) const {
  for (const std::string &Path : listFolder(AbsoluteFolder))
    if (sys::path::filename(Path).starts_with(Prefix))
      (void)(sys::fs::is_directory(Path) ? sys::fs::remove_directories(Path)
                                         : sys::fs::remove(Path));
}

void JournalTy::removeIfUnused() const {
  // What a run has changed may be still to be undone.
  if (!IsLoaded || NumRuns || sys::fs::exists(getPath(rt::saved::FolderName)))
    return;
  for (const char *Name :
       {JournalName, "stdin", "reference.stdout", "expected.stdout"})
    (void)sys::fs::remove(getPath(Name));
  if (IsFolderNew)
    (void)sys::fs::remove(AbsoluteFolder);
}

} // namespace ompsync
