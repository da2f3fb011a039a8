# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Our suite, whose programs link against a stock runtime.

They run on the patched runtime, or with the setting `llvm` on that release's own
through the interposer. A test that holds for one front end REQUIRES it.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import offload_compiler
from common import Failure
from shell_format import StrictFormat

config.name = config.suite
config.suffixes = [".c", ".cpp", ".test"]
config.excludes = [
    "Inputs", "aarch64", "cuda-double", "packaging", "random", "slurm", "unit",
    "upstream",
]
config.test_source_root = f"{config.project}/test"
config.test_exec_root = f"{config.build}/test/output/{config.suite}"
# Each test starts in an empty folder of its own.
config.test_format = StrictFormat(
    execute_external=True,
    preamble_commands=["rm -rf '%t.d'", "mkdir '%t.d'", "cd '%t.d'", "ulimit -S -c 0"],
)

lib, stock = f"{config.build}/lib", f"{config.build}/stock"
double = f"{config.build}/test/cuda-double"
config.environment.update(
    PATH=os.pathsep.join([
        f"{config.build}/bin", f"{config.project}/test/Inputs", config.llvm_bin,
        os.path.dirname(sys.executable), os.environ["PATH"],
    ]),
    LD_LIBRARY_PATH=lib,
    # Without this, a program that found no device would pass on the host.
    OMP_TARGET_OFFLOAD="mandatory",
    OMP_SYNC_ASSERTIONS="1",
    OMP_WAIT_POLICY="passive",
    PYTHONDONTWRITEBYTECODE="1",
    # Open MPI stays on this machine, and off its other interfaces.
    OMPI_MCA_btl="self,vader",
    OMPI_MCA_pml="ob1",
    OMPI_MCA_osc="sm,pt2pt",
    OMPI_MCA_btl_vader_single_copy_mechanism="none",
    OMPI_MCA_oob_tcp_if_include="lo",
    PMIX_MCA_ptl_tcp_if_include="lo",
    OMPI_MCA_plm="isolated",
    # With the default store, mpirun hangs on a lock that a killed rank has held.
    PMIX_MCA_gds="hash",
    OMPI_MCA_rmaps_base_oversubscribe="1",
    OMPI_MCA_mpi_yield_when_idle="1",
    OMPI_MCA_odls_base_sigkill_timeout="0",
    OMPI_ALLOW_RUN_AS_ROOT="1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
)

clang, flags = "clang", offload_compiler.host_flags(config.build, config.triple)
mode = "LIBOMPTARGET_FORCE_SYNCHRONIZE=1"
queues = "LIBOMPTARGET_HOST_QUEUES=1"
is_emulated = "emulated" in config.available_features
is_later_required = bool(os.environ.get("OMP_SYNC_REQUIRE_LATER_LLVM"))
later = offload_compiler.find_later_llvm(config.build)
if later:
    config.available_features.add("later-llvm")
    config.substitutions.append(("%{later}", str(later.runtimes)))

if release := config.settings.get("llvm"):
    config.available_features.update(["own", f"llvm-{release}"])
    config.excludes += ["build", "gpu", "mode"]
    lib, queues = stock, ""
    mode += f" LD_AUDIT={config.build}/lib/libomp-sync-audit.so"
    if release == "19":
        config.environment["OMP_SYNC_RUNTIME"] = "own"
        config.excludes += ["examples", "later", "tool"]
    elif later:
        clang, flags, lib = later.clang, later.flags(config.triple), later.runtimes
        config.excludes += ["cuda"]
        if later.flang.exists():
            config.available_features.add("flang")
            kernels = [f"-Xoffload-linker {config.build}/lib/libomp-sync-host-device.a"]
            if is_emulated:
                root = config.environment["QEMU_LD_PREFIX"]
                folder = f"{later.flang.parents[1]}/lib/clang/{release}"
                kernels.append(f"-resource-dir '{root}{folder}'")
            flang = [str(later.flang), "-g", "-O1", *flags[:-2], *kernels]
            config.substitutions.append(("%fc", " ".join(["compile-once", *flang])))
    else:
        config.unsupported = True
    if is_later_required and not (later and later.flang.exists()):
        lit_config.fatal("LLVM 22 with flang is required here, and is not installed")
    if config.settings.get("libomp"):
        latest = f"{config.build}/libomp-latest"
        config.unsupported = config.unsupported or not os.path.exists(latest)
        config.excludes += ["examples", "harm", "tool"]
        lib = f"{latest}:{lib}"
    config.environment["LD_LIBRARY_PATH"] = str(lib)
else:
    config.available_features.add("patched")
    config.excludes += ["later"]

if is_emulated:
    config.environment["PATH"] = (
        f"{config.project}/test/aarch64/bin:{config.environment['PATH']}"
    )
    # qemu-user has no watchpoints, does not say where the heap starts, and does not
    # show which pages can be run.
    config.environment["EXCEPT"] = (
        "readAtOneLateStep writeAtOneLateStep partOfAPage oneNumber manyThreads "
        "gatherAtOneLateStep handlerInterruptsMalloc sectionPastABlock "
        "pagesKeepTheirRights"
    )
elif " sve " not in Path("/proc/cpuinfo").read_text():
    config.environment["EXCEPT"] = "gatherAtOneLateStep"

if config.settings.get("packaging"):
    config.excludes.remove("packaging")
    config.test_format.only = "packaging/"

if config.settings.get("cluster"):
    config.test_source_root += "/slurm"
    config.environment.update(
        SLURM_CONF=os.environ["SLURM_CONF"],
        TMPDIR=os.environ["CLUSTER_LOCAL"],
        SLURM_MPI_TYPE="pmix",
        OMPI_MCA_btl="self,tcp",
        OMPI_MCA_btl_tcp_if_include="lo",
    )

host, clang = " ".join(flags), f"compile-once {clang}"
if config.settings.get("double"):
    config.available_features.add("double")
    # The others need the host device's signals or threads, or use no device.
    config.test_format.only = (
        r"cure/(faults|flags|harmless|random)|device/|races/"
        r"|replay/(choice|critical|data|differs|races)"
        r"|tool/(hidden-race|plugin-waits|call-sites)"
        r"|check/(allocators|device|gaps|harmless|host|loop|regions|unified|values)\."
    )
    config.environment["LD_LIBRARY_PATH"] = f"{lib}:{double}"
    clang, queues = f"for-double {clang}", ""
else:
    config.excludes += ["device"]

config.substitutions += [
    ("%FS", "LIBOMPTARGET_FORCE_SYNCHRONIZE"),
    ("%on", f"env {mode}"),
    ("%queues", f"env {queues}"),
    ("%double", f"env LD_LIBRARY_PATH={lib}:{double}"),
    ("%{double}", double),
    ("%{stock}", stock),
    # The runtimes that the programs were linked against.
    ("%{own}", str(lib) if release else stock),
    ("%{queue-settings}", "0" if release else "0 1"),
    ("%{front-end}", "OWN" if release else "PATCHED"),
    ("%{trap-signal}", "SIGTRAP" if config.triple.startswith("aarch64") else "SIGILL"),
    ("%{build}", config.build),
    ("%{project}", config.project),
    ("%{tests}", config.test_source_root),
    ("%{inputs}", f"{config.test_source_root}/Inputs"),
    ("%{python}", sys.executable),
    ("%cc", f"{clang} -g -O1 {host}"),
    ("%cxx", f"{clang}++ -g -O1 {host}"),
]

try:
    toolkit = offload_compiler.find_cuda(f"{config.llvm_bin}/clang")
except Failure as reason:
    lit_config.note(f"the CUDA tests are unsupported: {reason}")
else:
    config.available_features.add("cuda-toolkit")
    # lit hands a test few of the user's variables, and not this one.
    config.environment["CUDA_HOME"] = str(toolkit)

    def add_compiler(name, arch):
        flags = offload_compiler.cuda_flags(config.build, toolkit, [arch])
        config.substitutions.append((name, " ".join(["compile-once", "clang", *flags])))

    add_compiler("%cudacc", "sm_90")
    probe = subprocess.run(
        [f"{config.llvm_bin}/nvptx-arch"], capture_output=True, text=True
    )
    if probe.returncode == 0 and probe.stdout.startswith("sm_"):
        config.available_features.add("nvidia-gpu")
        add_compiler("%gpucc", probe.stdout.split()[0])

if not is_emulated and shutil.which("mpirun") and shutil.which("mpicc"):
    config.available_features.add("mpi")
    mpi = subprocess.check_output(["mpicc", "--showme"], text=True).split()[1:]
    config.substitutions.append(("%mpicc", f"{clang} -g -O1 {host} {' '.join(mpi)}"))

for tool in ("dpkg", "clang-format-19", "mpirun.mpich"):
    if shutil.which(tool) and not is_emulated:
        config.available_features.add(tool)

if os.path.exists(f"{config.build}/mpich-5"):
    config.available_features.add("mpich-5")

# A hang is a failure, where lit has the means to end a test.
if lit_config.maxIndividualTestTimeIsSupported[0]:
    lit_config.maxIndividualTestTime = 600
