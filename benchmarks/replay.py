# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Measure what replay adds to a check."""

import subprocess
import time
from pathlib import Path

PROGRAMS = (
    "./resident 3 4096 10",
    "./resident 3 409600 2000",
    "./resident 3 4096000 200",
    "./sweeps 64 100",
    "./sweeps 640 10",
    "./sweeps 4096 2",
)


def compare_replay(build: Path, settings: dict[str, str], rounds: int = 3) -> None:
    print("| Seconds | run | check --replay 0 | check | replayed |")
    print("| --- " * 5 + "|")
    for program in PROGRAMS:
        best = dict.fromkeys(["run", "check --replay 0", "check"], float("inf"))
        for command in [*best] * rounds:
            start = time.monotonic()
            said = subprocess.run(
                [build / "bin" / "omp-sync", *command.split(), *program.split()],
                env=settings, capture_output=True, text=True, check=True,
            ).stderr
            best[command] = min(best[command], time.monotonic() - start)
        times = " | ".join(f"{seconds:.2f}" for seconds in best.values())
        replayed = said.partition("; replayed ")[2].partition(";")[0].strip()
        print(f"| {program[2:]} | {times} | {replayed} |", flush=True)
