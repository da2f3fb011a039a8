# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Pack the GPU checks for a node that has no compiler and no network."""

import argparse
import os
import re
import shutil
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import aarch64_root
import cross_compiler
import offload_compiler
from common import ROOT, Failure, Word, fresh_directory, run, run_main, say

NAME = "omp-sync-gpu-checks"
SOURCES = (
    "test/gpu/correct.c",
    "test/gpu/reduction.c",
    "test/gpu/interop.c",
    "test/races/fault_blamed_on_copy.c",
    "test/races/dropped_taskwait.c",
    "test/races/memcpy_async_unwaited.c",
    "test/races/scope_ends_early.cpp",
    "test/device/fit.c",
    "test/cure/Inputs/faults.c",
    "benchmarks/region.c",
    "benchmarks/waits.c",
)
# Each of these holds many cases of `check`, and says what is expected of them.
CASE_SOURCES = (
    "test/device/closed.c",
    "test/check/unified.c",
    "test/check/values.c",
    "test/check/host.c",
    "test/check/Inputs/device.c",
    "test/check/loop.c",
    "test/check/harmless.c",
    "test/check/regions.c",
    "test/check/handlers.c",
    "test/check/persistence.c",
    "test/check/threads.c",
    "test/check/gaps.c",
    "test/check/followed.c",
    "test/replay/races.c",
    "test/replay/data.c",
)
AARCH64_CASE_SOURCES = ("test/check/aarch64.c",)
HEADERS = ("test/Inputs/cases.h", "test/Inputs/pages.h")
OWN_PROGRAMS = (
    "correct", "dropped_taskwait", "faults", "closed", "unified", "host", "device",
    "races", "data",
)
CUDA_13_ABI = 8
RUNTIMES = (
    "libomptarget.so.19.1", "libomp.so.5", "libomp.so", "libomp-sync-audit.so",
    "libomp-sync-interposer.so",
)
# These must match the node's own dynamic linker.
GLIBC = re.compile(r"lib(c|m|dl|rt|pthread|resolv)\.so|.*ld-linux")


def read_cache(build: Path, name: str) -> str:
    cache = (build / "CMakeCache.txt").read_text()
    found = re.search(rf"(?m)^{name}:\w+=(.*)$", cache)
    return found[1] if found else ""


def list_libraries(file: Path, sysroot: str) -> dict[str, Path]:
    """Asks the dynamic linker of the machine that the file is for."""
    command: list[Word] = ["ldd"]
    if sysroot:
        linker = next(Path(sysroot, "lib").glob("ld-linux*"))
        emulator = Path(sysroot, aarch64_root.EMULATOR)
        command = [emulator, "-L", sysroot, linker, "--list"]
    listing = re.findall(r"(?m)^\s+(\S+) => (.*) \(0x", run(*command, file))
    return {name: Path(sysroot + path) for name, path in listing}


def add_binaries(build: Path, llvm_bin: Path, bundle: Path) -> None:
    bin_folder, lib = fresh_directory(bundle / "bin"), fresh_directory(bundle / "lib")
    sysroot = read_cache(build, "CMAKE_SYSROOT")
    symbolizer = Path(f"{sysroot}{llvm_bin}", "llvm-symbolizer")
    for program in (build / "bin" / "omp-sync", symbolizer):
        shutil.copy(program, bin_folder)
    for name in RUNTIMES:
        shutil.copy(build / "lib" / name, lib, follow_symlinks=False)
    for file in (*bin_folder.iterdir(), lib / RUNTIMES[0]):
        for name, path in list_libraries(file, sysroot).items():
            if not GLIBC.match(name) and not (lib / name).exists():
                shutil.copy(path, lib / name)


def add_programs(
    llvm_bin: Path, flags: dict[str, list[str]], cases: list[str], bundle: Path
) -> None:
    sources = fresh_directory(bundle / "src")
    for source in (*SOURCES, *cases, *HEADERS):
        shutil.copy(ROOT / source, sources)
    for device in flags:
        fresh_directory(bundle / device)

    def compile_one(device: str, source: Path) -> None:
        compiler = llvm_bin / ("clang++" if source.suffix == ".cpp" else "clang")
        run(
            compiler, *flags[device], f"-fdebug-prefix-map={bundle}=.",
            f"src/{source.name}", "-o", f"{device}/{source.stem}", cwd=bundle,
        )

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        files = sorted(sources.glob("*.c*"))
        jobs = [pool.submit(compile_one, d, file) for d in flags for file in files]
    for job in jobs:
        job.result()


def list_cases(source: Path) -> list[str]:
    """Each row has a program, a case, a certainty, a kind and the marked lines."""
    rows: list[str] = []
    for number, text in enumerate(source.read_text().splitlines(), 1):
        if match := re.match(r"CASE\((\w+)\) \{ +// (\w+) ?(\S*)", text):
            rows.append(f"{source.stem} {match[1]} {match[2]} {match[3] or '-'}")
        elif re.search(r"// (FIRST|SECOND|STATEMENT)$", text):
            rows[-1] += f" {number}"
    return rows


def age_cubin_headers(program: bytes) -> bytes:
    """Gives each cubin the header that restore-header.c expects."""
    data = bytearray(program)
    for match in re.finditer(rb"(?s)\x7fELF.{14}\xbe\x00", program):
        abi_at, flags_at = match.start() + 8, match.start() + 48
        abi, flags = data[abi_at], struct.unpack_from("4s", data, flags_at)[0]
        struct.pack_into("B4s", data, abi_at + 1, abi, flags)
        if abi >= CUDA_13_ABI:
            data[abi_at] = CUDA_13_ABI - 1
            struct.pack_into("4B", data, flags_at, flags[1], 5, flags[1], 0)
    return bytes(data)


def add_own_runtime(build: Path, llvm_bin: Path, bundle: Path) -> None:
    """Adds LLVM's stock runtimes, and programs for the interposer on them."""
    own = fresh_directory(bundle / "own")
    for name in RUNTIMES[:3]:
        shutil.copy(build / "stock" / name, own, follow_symlinks=False)
    empty_driver = bundle.parent / "libcuda.so.1"
    shared = [str(llvm_bin / "clang"), "-shared", "-fPIC"]
    run(*shared, "-x", "c", os.devnull, "-Wl,-soname,libcuda.so.1", "-o", empty_driver)
    run(
        *shared, ROOT / "test/gpu/restore-header.c", "-Wl,--no-as-needed", empty_driver,
        "-o", own / "restore-header.so",
    )
    for program in (bundle / "gpu").iterdir():
        if program.stem in OWN_PROGRAMS:
            (own / program.name).write_bytes(age_cubin_headers(program.read_bytes()))
            shutil.copymode(program, own / program.name)


def pack(build: Path, archs: list[str], into: Path) -> None:
    llvm_bin = Path(read_cache(build, "OMP_SYNC_CLANG")).parent
    toolkit = offload_compiler.find_cuda(llvm_bin / "clang")
    known = sorted(p.stem.split("-")[-1] for p in build.glob("stock/*-nvptx-*.bc"))
    if unknown := set(archs) - set(known):
        raise Failure(f"clang 19 has no {min(unknown)}; it has {', '.join(known)}.")

    triple = run(llvm_bin / "clang", "-dumpmachine").strip()
    work = fresh_directory(into / f"{NAME}.partial")
    bundle = fresh_directory(work / NAME)
    say(f"Building the programs for {', '.join(archs)} and for the host")
    add_binaries(build, llvm_bin, bundle)
    flags = {
        "gpu": offload_compiler.cuda_flags(build, toolkit, archs),
        "host": ["-g", "-O1", *offload_compiler.host_flags(build, triple)],
    }
    cases: list[str] = [*CASE_SOURCES]
    if triple.startswith("aarch64"):
        cases += AARCH64_CASE_SOURCES
        # The programs sign their return addresses, as many distributions' do.
        for each in flags.values():
            each += ["-Xarch_host", "-mbranch-protection=standard"]
    add_programs(llvm_bin, flags, cases, bundle)
    add_own_runtime(build, llvm_bin, bundle)
    rows = [row for source in cases for row in list_cases(ROOT / source)]
    (bundle / "cases.txt").write_text("".join(f"{row}\n" for row in rows))
    shutil.copy(ROOT / "test" / "gpu" / "run-checks", bundle)
    shutil.copy(ROOT / "LICENSE.TXT", bundle)

    say("Compressing")
    archive = f"{NAME}.tar.xz"
    # The filter for Arm's code is newer than the xz of many nodes.
    code_filter = "--x86" if triple.startswith("x86") else ""
    run(
        "tar", "--create", "--owner=0", "--group=0", "--file", archive,
        f"--use-compress-program=xz -T0 {code_filter} --lzma2=preset=2", NAME,
        cwd=work,
    )
    result = (work / archive).replace(into / archive)
    shutil.rmtree(work)
    say(f"Wrote {result} ({result.stat().st_size / 2**20:.1f} MiB)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("archs", nargs="*", default=["sm_90"], metavar="ARCH")
    parser.add_argument("--into", type=Path, help="default: the build folder")
    options = parser.parse_args()
    build: Path = options.build.resolve()
    sysroot = read_cache(build, "CMAKE_SYSROOT")
    with cross_compiler.building_against(Path(sysroot)) if sysroot else nullcontext():
        pack(build, options.archs, (options.into or build).resolve())


if __name__ == "__main__":
    run_main(main)
