# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Measure the mode on the host device, beside the stock runtime.

BENCH_SECTIONS, if set, names the sections to run.
"""

import argparse
import os
import re
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Callable

import growth
import many_kernels
import offload_compiler
import replay
from common import Failure, Word, run, run_main

HERE = Path(__file__).resolve().parent
MODE = "LIBOMPTARGET_FORCE_SYNCHRONIZE"
OPERATIONS_IN_A_REGION = 3
Settings = dict[str, str]


def count_instructions(settings: Settings, program: str = "./region") -> float:
    """For one region: the difference of two runs takes out the start-up."""

    def total(regions: int) -> int:
        run(
            "valgrind", "--tool=callgrind", "--callgrind-out-file=callgrind.out",
            program, str(regions), env=settings,
        )
        text = Path("callgrind.out").read_text()
        return int(re.findall(r"^summary: (\d+)", text, re.MULTILINE)[0])

    return (total(11_000) - total(1_000)) / 10_000


def time_regions(setups: dict[str, Settings], threads: int) -> dict[str, float]:
    """Medians of interleaved runs, so that all meet the same noise."""
    times: dict[str, list[float]] = {name: [] for name in setups}
    for _ in range(9):
        for name, settings in setups.items():
            regions = str(200_000 // threads)
            output = run("./region", regions, str(threads), env=settings)
            times[name].append(float(output))
    return {name: statistics.median(values) for name, values in times.items()}


def measure_memory(settings: Settings, operations: int) -> int:
    regions = str(operations // OPERATIONS_IN_A_REGION)
    run("time", "-f%M", "-opeak", "./region", regions, env=settings)
    return int(Path("peak").read_text())


def print_row(*cells: Word) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_ratios(label: str, values: dict[str, float], digits: int) -> None:
    stock = values["stock"]
    print_row(label, *(f"{v:,.{digits}f} ({v / stock:.2f})" for v in values.values()))


def compare_with_stock(setups: dict[str, Settings]) -> None:
    print_row("One region (ratio to stock)", *setups)
    print_row(*["---"] * (len(setups) + 1))
    counts = {name: count_instructions(s) for name, s in setups.items()}
    print_ratios("instructions", counts, 0)
    for threads in (1, 8):
        print_ratios(f"µs, threads: {threads}", time_regions(setups, threads), 2)
    for millions in (1, 10):
        peaks = (measure_memory(s, millions * 10**6) for s in setups.values())
        label = f"peak KiB, {millions} million operations"
        print_row(label, *(f"{peak:,}" for peak in peaks))


def compare_interposer(build: Path, label: str, program: str, stock: Settings) -> None:
    audit = f"{build}/lib/libomp-sync-audit.so"
    own = {**stock, MODE: "1", "LD_AUDIT": audit, "OMP_SYNC_RUNTIME": "own"}
    setups = {"stock": stock, "interposer": own}
    counts = {name: count_instructions(s, program) for name, s in setups.items()}
    print_ratios(f"instructions, {label}", counts, 0)


def compare_interposers(build: Path, triple: str, stock: Settings) -> None:
    print_row("One region on its own runtime", "stock", "interposer")
    print_row(*["---"] * 3)
    compare_interposer(build, "LLVM 19", "./region", stock)
    if later := offload_compiler.find_later_llvm(build):
        flags = ["-O2", "-gline-tables-only", *later.flags(triple)]
        run(later.clang, *flags, HERE / "region.c", "-o", "later")
        label = f"LLVM {offload_compiler.LATER_MAJOR}"
        compare_interposer(
            build, label, "./later", {**stock, "LD_LIBRARY_PATH": str(later.runtimes)}
        )


def compare_check(build: Path, stock: Settings) -> None:
    tool = build / "bin" / "omp-sync"
    modes = ("run", "check", "run --mirror all")
    print_row("Time loop, µs a step", *modes)
    print_row(*["---"] * 4)
    # The best of several runs, since a shared machine's speed comes and goes.
    for size, steps in ((64, 10**6), (4096, 400_000), (40_960, 100_000)):
        times: dict[str, list[float]] = {mode: [] for mode in modes}
        for mode in modes * 3:
            job = ["./time_loop", str(size), str(steps)]
            output = run(tool, *mode.split(), *job, env=stock)
            times[mode].append(float(output.split()[0]))
        plain, *others = (min(values) for values in times.values())
        ratios = (f"{time:.1f} ({time / plain:.2f})" for time in others)
        print_row(f"{size:,} points", f"{plain:.1f}", *ratios)
    for millions in (1, 10):
        count = str(millions * 10**6 // 2)
        output = run(tool, "check", "./time_loop", "64", count, env=stock)
        print(f"Peak KiB under check, {millions} million kernels: {output.split()[1]}")


def compare_host_code(build: Path, stock: Settings) -> None:
    tool = build / "bin" / "omp-sync"
    print_row("Host code beside a nowait, seconds", "run", "check")
    print_row(*["---"] * 3)
    for program in ("./many_frees 4 20000000", "./recursion 1024"):
        times: dict[str, list[float]] = {"run": [], "check": []}
        for command in [*times] * 11:
            output = run(tool, command, *program.split(), env=stock)
            times[command].append(float(output.split()[0]))
        plain, checked = (min(values) for values in times.values())
        print_row(program[2:], f"{plain:.3f}", f"{checked:.3f} ({checked / plain:.2f})")


def compare_mirror(build: Path, stock: Settings) -> None:
    tool = build / "bin" / "omp-sync"
    print_row("Resident arrays, µs a step", "run", "--mirror all", "extra memory")
    print_row(*["---"] * 4)
    shapes = ((3, 4096, 20_000), (3, 40_960, 2_000), (1000, 4096, 20_000))
    modes: tuple[list[str], ...] = ([], ["--mirror", "all"])
    for count, size, steps in (*shapes, (3, 4_096_000, 10)):
        command = ["./resident", str(count), str(size), str(steps)]
        plain, mirrored = (
            min(
                [*map(float, run(tool, "run", *flags, *command, env=stock).split())]
                for _ in range(7)
            )
            for flags in modes
        )
        mapped_kib = count * size * 8 / 1024
        print_row(
            f"{count:,} of {size:,} points", f"{plain[0]:.1f}",
            f"{mirrored[0]:.1f} ({mirrored[0] / plain[0]:.1f})",
            f"{mirrored[1] - plain[1]:,.0f} KiB for {mapped_kib:,.0f} mapped",
        )


def compare_growth(build: Path, stock: Settings) -> None:
    print_row("Processor seconds (ratio for ten times the job)", *growth.MODES)
    print_row(*["---"] * 4)
    for shape, size in growth.SIZES.items():
        pairs = (
            growth.compare(
                f"{build}/bin/omp-sync", mode, "./growing_job", shape, size, stock
            )
            for mode in growth.MODES
        )
        print_row(f"{shape}, {size:,}", *(f"{s:.2f} ({r:.1f})" for s, r in pairs))


def count_runs_for_cures(build: Path, stock: Settings) -> None:
    for program in ("./late_element", "./many_kernels"):
        with tempfile.TemporaryDirectory() as folder:
            verdict = subprocess.run(
                [build / "bin" / "omp-sync", "bisect", "--work-dir", folder, program],
                stdin=subprocess.DEVNULL, capture_output=True, text=True,
                env={**os.environ, **stock},
            ).stdout.splitlines()
        cures = [line for line in verdict if "makes the failure go away" in line]
        print(f"{program[2:]}: {verdict[-1]}: {cures}")


def compare_site_lists(on: Settings) -> None:
    for count in (1, 10_000):
        others = "".join(f"other{n}.c:{n}\n" for n in range(1, count))
        Path("sites").write_text(others + "region.c\n")
        instructions = count_instructions({**on, f"{MODE}_SITES": "@sites"})
        print(f"{count:,} sites listed: {instructions:,.0f} instructions")


def compare_waits(off: Settings, on: Settings) -> None:
    for name, settings in (("off", off), ("on", on)):
        output = run("./waits", env={**settings, "LIBOMPTARGET_HOST_QUEUES": "1"})
        Path(f"waits-{name}.txt").write_text(output)
        print(f"\nHost queues, mode {name} (what, bytes, µs):\n{output}", end="")
    run("gnuplot", HERE / "waits.gnuplot")
    print(f"\nThe plot is in {Path('waits.svg').resolve()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("clang")
    parser.add_argument("triple")
    options = parser.parse_args()
    build, base = options.build, {"OMP_TARGET_OFFLOAD": "mandatory", MODE: "0"}
    stock = {**base, "LD_LIBRARY_PATH": f"{build}/stock"}
    off = {**base, "LD_LIBRARY_PATH": f"{build}/lib"}
    on = {**off, MODE: "1"}
    setups = {"stock": stock, "mode off": off, "mode on": on}
    sections: dict[str, Callable[[], None]] = {
        "region": lambda: compare_with_stock(setups),
        "interposer": lambda: compare_interposers(build, options.triple, stock),
        "time-loop": lambda: compare_check(build, stock),
        "replay": lambda: replay.compare_replay(build, {**os.environ, **stock}),
        "host-code": lambda: compare_host_code(build, stock),
        "mirror": lambda: compare_mirror(build, stock),
        "growth": lambda: compare_growth(build, stock),
        "search": lambda: count_runs_for_cures(build, stock),
        "sites": lambda: compare_site_lists(on),
        "waits": lambda: compare_waits(off, on),
    }
    chosen = os.environ.get("BENCH_SECTIONS", "").split() or [*sections]
    if unknown := set(chosen) - set(sections):
        raise Failure(f"{min(unknown)} is no section; try {', '.join(sections)}.")
    flags = offload_compiler.host_flags(build, options.triple)
    Path("many_kernels.c").write_text(many_kernels.make_source(guilty=127))
    for source in (*HERE.glob("*.c"), Path("many_kernels.c")):
        run(options.clang, "-O2", "-g", *flags, source, "-o", source.stem)
    for name in chosen:
        sections[name]()
        print()


if __name__ == "__main__":
    run_main(main)
