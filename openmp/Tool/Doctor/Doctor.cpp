//===- Doctor.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// omp-sync doctor: says whether the mode can work here, and what to do if not.
//
//===----------------------------------------------------------------------===//

#include "Core/DeviceAccess.h"
#include "Core/Libomp.h"
#include "Core/Options.h"
#include "Support/Symbolizer.h"
#include "Support/Text.h"
#include "Tool/Common/Console.h"
#include "Tool/Common/Files.h"
#include "Tool/Doctor/Devices.h"
#include "Tool/Launch/InPlay.h"
#include "Tool/Launch/Launch.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace ompsync {

namespace {
class DoctorTy {
public:
  explicit DoctorTy(StringRef Folder)
      : Folder(Folder), Ours(joinPath(Folder, rt::PatchedLibomptargetName)) {}

  void checkMachine();
  void printFortranFlags();
  void checkProgram(const std::string &Program);
  bool hasFoundProblem() const { return HasFoundProblem; }

private:
  /// The path of each library by its name; empty for one that is not found.
  using LibrariesTy = std::map<std::string, std::string>;

  std::optional<std::string> chooseRuntime(const LibrariesTy &Libraries);
  void checkCUDADriver();
  void checkOwnRuntime(const LibrariesTy &Libraries);
  bool checkEntryPoints(const LibrariesTy &Libraries);
  void checkImage(const ImageTy &Image, const std::string &Runtime,
                  const std::string &Plain);

  static void print(StringRef Label, raw_ostream::Colors Color,
                    const Twine &Text, const Twine &Cure) {
    colored(outs(), Color) << Label;
    outs().indent(9 - Label.size()) << Text << '\n';
    if (!Cure.str().empty())
      outs().indent(9) << "-> " << Cure << '\n';
  }
  static void ok(const Twine &Text) {
    print("ok", raw_ostream::GREEN, Text, "");
  }
  static void note(const Twine &Text, const Twine &Cure = "") {
    print("note", raw_ostream::YELLOW, Text, Cure);
  }
  void problem(const Twine &Text, const Twine &Cure) {
    print("problem", raw_ostream::RED, Text, Cure);
    HasFoundProblem = true;
  }

  const std::string Folder, Ours;
  CUDADriverTy CUDA;
  bool HasFoundProblem = false, HasFittingImage = false;
};
} // namespace

void DoctorTy::checkCUDADriver() {
  const CUDADriverTy Plain = askCUDADriver("libcuda.so");
  const bool IsStub = Plain.Error == CUDADriverTy::StubError;
  CUDA = Plain.Path.empty() || IsStub ? askCUDADriver("libcuda.so.1") : Plain;
  if (IsStub)
    problem(quote(Plain.Path) + " is the CUDA toolkit's stub, and no driver",
            "take its folder off LD_LIBRARY_PATH");
  for (const std::string &Device : CUDA.Devices)
    ok("NVIDIA device: " + Device);
  if (Plain.Path.empty() && !CUDA.Devices.empty())
    problem(
        "the driver is there as libcuda.so.1, but the runtime opens libcuda.so",
        "link that name to it, in a folder on LD_LIBRARY_PATH");
  if (!CUDA.Error || CUDA.Error == CUDADriverTy::StubError)
    return;
  const std::string Failure =
      "cuInit of " + quote(CUDA.Path) + " fails with error " +
      std::to_string(CUDA.Error) + ": " + CUDA.ErrorText;
  if (CUDA.Error == CUDADriverTy::NoDeviceError)
    note(Failure);
  else
    problem(Failure, "see that nvidia-smi works; programs of CUDA 13 need "
                     "driver 580 or later");
}

void DoctorTy::checkMachine() {
  const bool HasPatched = hasPatchedRuntime(Folder);
  if (HasPatched &&
      StringRef(captureOutput({"ldd", Ours})).contains("not found"))
    problem(quote(Ours) + " lacks a library that it needs",
            "install LLVM 19's libraries (libllvm19); `ldd` on it names them");
  else if (HasPatched)
    ok("our runtimes are in " + quote(Folder));
  ok("the interposer, for a program's own runtimes, is in " + quote(Folder));

  if (std::string Symbolizer = rt::findSymbolizer(getenv).Program;
      !Symbolizer.empty())
    ok("backtraces are read by " + quote(Symbolizer));
  else
    problem("there is no llvm-symbolizer, so backtraces and API calls have no "
            "lines",
            "install LLVM's tools, or set LLVM_SYMBOLIZER_PATH");

  ok("host devices are there for programs built with "
     "-fopenmp-targets=" LLVM_HOST_TRIPLE);
  checkCUDADriver();
  const std::string AMD =
      sys::fs::exists("/dev/kfd")
          ? captureOutput({FORCE_SYNC_LLVM_TOOLS "/amdgpu-arch"})
          : "";
  if (!AMD.empty())
    ok("AMD devices: " + join(split(StringRef(AMD).trim(), '\n'), ", "));
  else if (CUDA.Devices.empty())
    note("no GPU is visible", "if there is one, check its driver and "
                              "CUDA_VISIBLE_DEVICES or ROCR_VISIBLE_DEVICES");

  if (StringRef(getenv("OMP_TARGET_OFFLOAD")).equals_insensitive("disabled"))
    problem("OMP_TARGET_OFFLOAD is disabled, so nothing reaches a device",
            "unset it");
  for (const rt::OptionInfoTy &Option : rt::OptionTable)
    if (StringRef Value = getenv(Option.Variable); !Value.empty())
      if (Error Err = rt::OptionsTy().set(Option, Value))
        problem(Twine(Option.Variable) + "=" + toString(std::move(Err)),
                "correct it or unset it");
}

void DoctorTy::checkOwnRuntime(const LibrariesTy &Libraries) {
  for (const auto &[Name, Path] : Libraries) {
    const rt::LibraryKindTy Kind = rt::classifyLibrary(Name.c_str());
    if (Kind == rt::LibraryKindTy::Other || Kind == rt::LibraryKindTy::Foreign)
      continue;
    if (Path.empty())
      problem("it finds no " + quote(Name),
              "add its compiler's lib folder to LD_LIBRARY_PATH");
    else if (getRuntimeChoice() == rt::RuntimeChoiceTy::Own &&
             sys::fs::equivalent(sys::path::parent_path(Path), Folder))
      note("by itself it loads our " + quote(Name) +
               ", which --runtime own passes over",
           "see that its compiler's lib folder is on LD_LIBRARY_PATH too");
    else if (Kind == rt::LibraryKindTy::Libomp &&
             !exportsSymbol(Path, "__kmpc_omp_taskwait_deps_51"))
      problem("it loads " + quote(Path) + ", which is older than LLVM 19's",
              "put its compiler's lib folder first on LD_LIBRARY_PATH");
    else
      ok("it loads " + quote(Path));
  }
}

/// Says which of the functions that the interposer needs the runtimes have.
bool DoctorTy::checkEntryPoints(const LibrariesTy &Libraries) {
  WordsTy Needed{"__tgt_register_lib", "__tgt_target_kernel",
                 "__kmpc_omp_target_task_alloc", "ompt_libomp_connect"};
  auto Collect = [&](const char *Name) -> void * {
    Needed.emplace_back(Name);
    return &Needed;
  };
  rt::LibompTy().bind(Collect);
  rt::DeviceAccessTy().bind(Collect);
  const size_t NumNeeded = Needed.size();
  for (const auto &[Name, Path] : Libraries)
    if (rt::classifyLibrary(Name.c_str()) != rt::LibraryKindTy::Other)
      erase_if(Needed, [&, &Path = Path](const std::string &Function) {
        return exportsSymbol(Path, Function);
      });
  if (Needed.empty())
    ok("its runtimes have all " + Twine(NumNeeded) +
       " entry points that the interposer needs");
  else
    problem("its runtimes lack " + join(Needed, ", "),
            "build it with LLVM's clang or flang, 19 or later");
  return Needed.empty();
}

/// Says how the program will be run, and returns the libomptarget of that run.
std::optional<std::string>
DoctorTy::chooseRuntime(const LibrariesTy &Libraries) {
  using rt::LibraryKindTy;
  auto Find = [&](LibraryKindTy Kind) {
    return find_if(Libraries, [&](const auto &Entry) {
      return rt::classifyLibrary(Entry.first.c_str()) == Kind;
    });
  };
  const auto None = Libraries.end(), Patchable = Find(LibraryKindTy::Patchable);
  const auto Target =
      Patchable != None ? Patchable : Find(LibraryKindTy::Later);
  const rt::RuntimeChoiceTy Choice = getRuntimeChoice();
  const bool IsForeign =
      Target == None || exportsSymbol(Target->second, rt::AMDExtensionName);
  if (const auto Fork =
          find_if(Libraries,
                  [](const auto &Entry) {
                    return rt::isForkOfLibomptarget(Entry.first.c_str());
                  });
      IsForeign && Fork != None && Choice == rt::RuntimeChoiceTy::Own) {
    note("the interposer will be tried on " + quote(Fork->first) +
             ", where it is untested",
         "compare a run's results with those of a plain one");
    return checkEntryPoints(Libraries) ? std::optional(Fork->second)
                                       : std::nullopt;
  }
  if (IsForeign ||
      (Target != Patchable && Choice == rt::RuntimeChoiceTy::Patched)) {
    if (const auto Foreign =
            Target != None ? Target : Find(LibraryKindTy::Foreign);
        Foreign != None)
      problem("it uses " + explainForeign(Foreign->first), "");
    return std::nullopt;
  }

  if (Target == Patchable && Choice != rt::RuntimeChoiceTy::Own &&
      hasPatchedRuntime(Folder)) {
    ok("it will run on the patched runtime, since it asks for LLVM 19's " +
       Target->first);
    if (!sys::fs::equivalent(Target->second, Ours))
      note("by itself it " +
               (Target->second.empty()
                    ? "finds no " + Target->first
                    : "loads " + quote(Target->second) + ", which is not ours"),
           "start it with `omp-sync run`, which loads ours whatever its RPATH "
           "says");
    return Ours;
  }
  std::string Reason = "--runtime own was given";
  if (Choice != rt::RuntimeChoiceTy::Own)
    Reason = Target == Patchable ? "the patched runtime is not installed"
                                 : "it asks for " + quote(Target->first) +
                                       ", and the patched runtime is LLVM 19's";
  ok("it will run on its own runtime with the interposer, since " + Reason);
  checkOwnRuntime(Libraries);
  return Target->second;
}

void DoctorTy::printFortranFlags() {
  const char *const Target = "-fopenmp-targets=" LLVM_HOST_TRIPLE;
  note("flang's kernels for the host device need our library",
       quote(WordsTy{"flang", "-g", "-fopenmp", Target, "-Xoffload-linker",
                     joinPath(Folder, "libomp-sync-host-device.a")}));
}

void DoctorTy::checkImage(const ImageTy &Image, const std::string &Runtime,
                          const std::string &Plain) {
  const std::string Name =
      "its image for " +
      rt::printable(StringRef(Image.Triple + " " + Image.Architecture).trim());
  // The ABI version of an ELF file is its ninth byte.
  if (StringRef(Image.Triple).starts_with("nvptx") &&
      StringRef(Image.Bytes).starts_with("\177ELF") && Image.Bytes.size() > 8 &&
      Image.Bytes[8] >= 8 && CUDA.Version > 0 && CUDA.Version < 13000)
    problem(Name +
                " is in the form of CUDA 13, which needs driver 580 or later; "
                "this one runs CUDA " +
                Twine(CUDA.Version / 1000) + "." +
                Twine(CUDA.Version % 1000 / 10),
            "update the driver, or build with a toolkit that is no later");
  const int Count = countDevices(Runtime, Image);
  if (Count)
    ok(Name + " fits " + countOf(Count, "device"));
  else
    note(Name + " fits no device here");
  if (!Plain.empty() && !sys::fs::equivalent(Plain, Runtime))
    note(quote(Plain) + " finds " +
         countOf(countDevices(Plain, Image), "device") + " for it");
  HasFittingImage |= Count > 0;
}

void DoctorTy::checkProgram(const std::string &Program) {
  if (identify_magic(readFile(Program)->getBuffer().take_front(64)) ==
      file_magic::unknown)
    return problem(quote(Program) + " is not a compiled program",
                   "if it is a script, name the program that it starts");
  LibrariesTy Libraries;
  const std::string Listing = captureOutput({"ldd", "--", Program});
  for (StringRef Line : split(Listing, '\n')) {
    // "name => path (address)", "name => not found" or "path (address)".
    auto [Name, Path] = Line.trim().rsplit(" (0x").first.split(" => ");
    Libraries[sys::path::filename(Name).str()] =
        Path == "not found" ? "" : (Path.empty() ? Name : Path).str();
  }

  WordsTy Modules;
  const std::optional<std::string> Runtime = chooseRuntime(Libraries);
  if (Runtime) {
    Modules.push_back(Program);
    append_range(Modules, make_second_range(Libraries));
  }
  bool HasImage = false;
  for (const std::string &Module : Modules) {
    const std::vector<ImageTy> Images = readImages(Module);
    if (Images.empty())
      continue;
    HasImage = true;
    if (hasLineTables(Module))
      ok(quote(Module) + " has line tables");
    else
      problem(quote(Module) +
                  " has no line tables, so sites cannot be named or selected",
              "compile with -gline-tables-only or -g, and do not strip it");
    for (const ImageTy &Image : Images)
      checkImage(Image, *Runtime, Libraries[rt::PatchedLibomptargetName]);
  }
  if (!HasImage)
    problem("it has no offload image of LLVM 19 or later",
            "compile with -fopenmp and --offload-arch or -fopenmp-targets; if "
            "it loads the code with dlopen, name that library");
  else if (!HasFittingImage)
    problem("no image fits a device, so it would fall back to the host",
            "compile with --offload-arch for a device listed above, or run "
            "where its GPU is");
}

Expected<int> doctorMain(const WordsTy &Command) {
  Expected<std::string> Folder = findRuntimeFolder();
  if (!Folder)
    return Folder.takeError();
  std::string Program;
  if (!Command.empty()) {
    Program = sys::fs::exists(Command.front()) ? Command.front()
                                               : findProgram(Command.front());
    if (!sys::fs::is_regular_file(Program))
      return createStringError("there is no program " + quote(Command.front()));
  }
  DoctorTy Doctor(*Folder);
  Doctor.checkMachine();
  if (Program.empty())
    Doctor.printFortranFlags();
  else
    Doctor.checkProgram(Program);
  return Doctor.hasFoundProblem() ? 1 : 0;
}

} // namespace ompsync
