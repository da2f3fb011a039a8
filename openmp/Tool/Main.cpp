//===- Main.cpp -----------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The command line of omp-sync.
//
//===----------------------------------------------------------------------===//

#include "Tool/Common/Command.h"
#include "Tool/Common/Console.h"
#include "Tool/Launch/Launch.h"

using namespace ompsync;

namespace {
struct CommandTy {
  cl::SubCommand &Options;
  Expected<int> (*Main)(const WordsTy &);
  const char *Usage, *Examples;
};
} // namespace

static const CommandTy Commands[] = {
    {CheckCommand, checkMain, "[options] [--] command...",
     "  omp-sync check -- ./app input.dat\n"
     "  omp-sync check --fix fix.diff -- ./app; patch -p1 < fix.diff\n"
     "  omp-sync check --json findings.json -- mpirun -n 4 ./app\n\n"
     "exit status: the command's unless that is 0; else 1 on a certain "
     "finding,\n"
     "             2 if nothing could be checked\n"},
    {RunCommand, runMain, "[options] [--] command...",
     "  omp-sync run -- ./app input.dat\n"
     "  omp-sync run --log 'ops.%r.jsonl' -- mpirun -n 4 ./app\n"
     "  omp-sync run --sites none --delay 50 -- ./app    # provoke a race\n"},
    {BisectCommand, bisectMain, "[options] [--] command...",
     "  omp-sync bisect --reference host -- ./app    # it gives wrong numbers\n"
     "  omp-sync bisect -- ./app input.dat           # it fails or hangs\n"
     "  omp-sync bisect --work-dir search --resume -- mpirun -n 4 ./app\n\n"
     "Each run starts from the same files, and they are left as they were.\n\n"
     "exit status: 0 a missing wait is found, 2 cannot run, 3 not reproduced,\n"
     "             4 it fails with every wait in place, and any cure is "
     "shown,\n"
     "             5 inconclusive\n"},
    {DoctorCommand, doctorMain, "[options] [program]",
     "  omp-sync doctor ./app\n"},
    {TraceCommand, traceMain, "LOG... -o FILE",
     "  omp-sync trace ops.*.jsonl -o trace.json    # open it in Perfetto\n"}};

static void printOverview(raw_ostream &OS) {
  OS << "Finds why an OpenMP program is right on the CPU and wrong on the GPU, "
        "and\n"
        "writes a patch. It needs LLVM 19 or later, -g, and no recompile.\n\n"
        "usage: omp-sync COMMAND [options] ...\n\n";
  for (const CommandTy &Command : Commands)
    (OS << "  " << Command.Options.getName())
            .indent(9 - Command.Options.getName().size())
        << Command.Options.getDescription() << '\n';
  OS << "\nexamples:\n"
        "  omp-sync check -- ./app                    # name the fault, in one "
        "run\n"
        "  omp-sync check --fix fix.diff -- ./app     # and write a patch for "
        "it\n"
        "  omp-sync bisect --reference host -- ./app  # prove that it is the "
        "cause\n"
        "  omp-sync run -- ./app                      # a crash or hang names "
        "its line\n\n"
        "`omp-sync COMMAND --help` lists a command's options; --version the "
        "release.\n";
}

/// LLVM's own help would add the options of its libraries.
static void printHelp(const CommandTy &Command) {
  outs() << Command.Options.getDescription() << ".\n\nusage: omp-sync "
         << Command.Options.getName() << ' ' << Command.Usage << "\n\n";
  std::vector<cl::Option *> Options;
  for (auto &Entry : Command.Options.OptionsMap)
    if (Entry.second->Subs.contains(&Command.Options))
      Options.push_back(Entry.second);
  sort(Options,
       [](cl::Option *A, cl::Option *B) { return A->ArgStr < B->ArgStr; });
  for (cl::Option *Option : Options)
    outs() << (Option->ArgStr.size() == 1 ? "  -" : "  --") << Option->ArgStr
           << (Option->ValueStr.empty() ? "" : " " + Option->ValueStr.upper())
           << "\n      " << Option->HelpStr << '\n';
  outs() << (Options.empty() ? "" : "\n") << "examples:\n" << Command.Examples;
}

/// Keeps the user's words away from LLVM's parser, which would expand those
/// that start with @.
static Expected<int> dispatch(const CommandTy &Command,
                              ArrayRef<char *> Arguments) {
  WordsTy Options{"omp-sync", Command.Options.getName().str()}, Words;
  const bool TakesCommand = &Command.Options != &TraceCommand;
  for (bool AreOptionsOver = false; !Arguments.empty();) {
    StringRef Word = Arguments.front();
    Arguments = Arguments.drop_front();
    if (AreOptionsOver || !Word.starts_with("-")) {
      Words.push_back(Word.str());
      AreOptionsOver |= TakesCommand;
    } else if (Word == "--") {
      AreOptionsOver = true;
    } else if (Word == "--help" || Word == "-h") {
      printHelp(Command);
      return 0;
    } else {
      cl::Option *Option =
          Command.Options.OptionsMap.lookup(Word.ltrim('-').split('=').first);
      if (!Option || !Option->Subs.contains(&Command.Options))
        return createStringError("unknown option " + quote(Word) +
                                 "; see `omp-sync " + Options[1] + " --help`");
      Options.push_back(Word.str());
      if (Word.contains('=') ||
          Option->getValueExpectedFlag() != cl::ValueRequired)
        continue;
      if (Arguments.empty() || StringRef(Arguments.front()) == "--")
        return createStringError(Word + " needs a value");
      Options.back() += "=" + std::string(Arguments.front());
      Arguments = Arguments.drop_front();
    }
  }
  if (!cl::ParseCommandLineOptions(static_cast<int>(Options.size()),
                                   makeArgv(Options).data(), "", &errs()))
    return UsageExit;
  return Command.Main(Words);
}

static Expected<int> dispatch(ArrayRef<char *> Arguments) {
  if (Arguments.empty()) {
    printOverview(errs());
    return UsageExit;
  }
  StringRef First = Arguments.front();
  if (First == "--help" || First == "-h" || First == "help") {
    printOverview(outs());
    return 0;
  }
  if (First == "--version") {
    outs() << "omp-sync " OMP_SYNC_VERSION " for LLVM " LLVM_VERSION_STRING
              "\n";
    return 0;
  }
  for (const CommandTy &Command : Commands)
    if (First == Command.Options.getName())
      return dispatch(Command, Arguments.drop_front());
  return createStringError("unknown command " + quote(First) +
                           "; expected check, run, bisect, doctor or trace");
}

int main(int Argc, char **Argv) {
  Expected<int> Status = dispatch(ArrayRef(Argv, Argc).drop_front());
  if (Status)
    return *Status;
  printError(toString(Status.takeError()));
  return UsageExit;
}
