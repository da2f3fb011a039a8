# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""usage: growth.py PROGRAM

Fails if ten times a job of growing_job.c takes over 12 times the processor's time,
under a check or a mirror. The benchmark has larger jobs, and a search as well.
"""

import os
import resource
import subprocess
import sys
import tempfile
from typing import Mapping

LIMIT = 12
SIZES = {"rows": 2000, "kernels": 500, "mappings": 4000, "freed-first": 8000}
MODES = ("check", "run --mirror all", "bisect")
CURE_FOUND = 4


def measure(tool: str, mode: str, job: list[str], settings: Mapping[str, str]) -> float:
    """Returns the seconds of processor time, which other load hardly changes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    is_search = mode == "bisect"
    with tempfile.TemporaryDirectory() as folder:
        words = ["--work-dir", folder, *job, "wrong"] if is_search else job
        result = subprocess.run(
            [tool, *mode.split(), *words], stdin=subprocess.DEVNULL,
            capture_output=True, text=True, env={**os.environ, **settings},
        )
    if result.returncode != CURE_FOUND * is_search:
        sys.exit(f"{mode} {job} ends with {result.returncode}:\n{result.stderr}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(
    tool: str, mode: str, program: str, shape: str, size: int,
    settings: Mapping[str, str],
) -> tuple[float, float]:
    """Returns the seconds for a job, and how many times that for ten times it."""
    small, large = (
        measure(tool, mode, [program, shape, str(count)], settings)
        for count in (size, 10 * size)
    )
    return small, large / small


def main() -> None:
    os.environ.pop("OMP_SYNC_ASSERTIONS", None)
    faults = []
    for shape, size in SIZES.items():
        for mode in MODES[:2]:
            _, ratio = compare("omp-sync", mode, sys.argv[1], shape, size // 8, {})
            print(f"{shape}, {mode}: {ratio:.1f}")
            faults += [f"{shape} grow too fast under {mode}"] * (ratio > LIMIT)
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
