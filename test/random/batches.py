# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Many seeds share one source file, since compiling takes most of the time."""

import argparse
import collections
import json
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SIZE = 20


def make_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--keep", type=Path, help="a folder for the programs")
    parser.add_argument("compiler", nargs="+", help="with its flags, after --")
    return parser


def build(text, seeds, compiler, folder):
    """Returns the program, and the level that it was optimized at."""
    program, level = folder / f"from{seeds[0]}", f"-O{seeds[0] // SIZE % 3}"
    program.with_suffix(".c").write_text(text)
    subprocess.run(
        [*compiler, level, "-w", program.with_suffix(".c"), "-o", program], check=True
    )
    return program, level


def get_output(*words):
    return subprocess.run([*map(str, words)], stdin=subprocess.DEVNULL, text=True,
                          capture_output=True, timeout=120).stdout


def check(program, *words):
    """Returns the run and its report. Words that start with -- are for the check."""
    flags = [word for word in map(str, words) if word.startswith("--")]
    arguments = [word for word in map(str, words) if word not in flags]
    result = program.with_name(f"{program.name}-{'-'.join(arguments)}.json")
    run = subprocess.run(
        ["omp-sync", "check", "--json", result, *flags, program, *arguments],
        cwd=program.parent, stdin=subprocess.DEVNULL, capture_output=True, text=True,
        timeout=240,
    )
    return run, json.loads(result.read_text())


def tally(outcomes, usual):
    """Prints each outcome that is not usual with its program, and then the counts."""
    counts = collections.Counter(outcome for outcome, _ in outcomes)
    for outcome, where in sorted(outcomes):
        if outcome not in usual:
            print(f"{outcome}: {where}")
    for outcome, count in sorted(counts.items()):
        print(f"{count:6} {outcome}")
    return counts


def run(options, run_batch):
    """Returns the rows that `run_batch(seeds, compiler, folder)` gives, in order."""
    seeds = range(options.first, options.first + options.count)
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(exist_ok=True)
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            results = pool.map(
                lambda at: [*run_batch(seeds[at:at + SIZE], options.compiler, folder)],
                range(0, len(seeds), SIZE),
            )
            return [row for rows in results for row in rows]
