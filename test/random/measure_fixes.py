# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Fix random programs with `check --fix`, and count how that turns out.

A patch works if the program then passes, as its correct twin does, even with each
nowait delayed, and a check finds nothing. This fails on a patch that does not work,
or if fewer than 90% get one.
"""

import argparse
import collections
import subprocess
import sys
import tempfile
from pathlib import Path

import programs
from measure import BATCH

WORKS, NONE = "patched, and right", "no patch"
JUDGES = {
    "patched, but fails": ["omp-sync", "run", "--sites", "none", "--delay", "5"],
    "patched, but still has a finding": ["omp-sync", "check", "--fail-on", "possible"],
}


def run_batch(seeds, compiler, folder):
    def run(*words, check=False):
        return subprocess.run(
            [*map(str, words)], cwd=folder, stdin=subprocess.DEVNULL, check=check,
            capture_output=True, timeout=240,
        ).returncode

    name = f"from{seeds[0]}"
    text, facts = programs.make_source(seeds)
    (folder / f"{name}.c").write_text(text)
    build = [*compiler, f"-O{seeds[0] // BATCH % 3}", f"{name}.c", "-o", name]
    run(*build, check=True)
    for seed in seeds:
        run("omp-sync", "check", "--fix", f"{seed}.diff", f"./{name}", seed)
    patched = [seed for seed in seeds if (folder / f"{seed}.diff").stat().st_size]
    # From the last, so that each patch finds its lines where they were.
    for seed in reversed(patched):
        run("patch", "-p1", "--fuzz=0", f"--input={seed}.diff", check=True)
    run(*build, check=True)
    for seed in seeds:
        faults = (fault for fault, judge in JUDGES.items()
                  if run(*judge, f"./{name}", seed))
        outcome = next(faults, WORKS) if seed in patched else NONE
        if outcome != WORKS:
            print(f"{outcome}: {name} {seed}: {facts[seed][0]}", flush=True)
        yield outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--keep", type=Path, help="a folder for the programs")
    parser.add_argument("compiler", nargs="+", help="with its flags, after --")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    counts = collections.Counter()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        for at in range(0, len(seeds), BATCH):
            counts.update(run_batch(seeds[at:at + BATCH], options.compiler, folder))
    for outcome in (WORKS, NONE, *JUDGES):
        print(f"{counts[outcome]:6} {outcome}")
    return any(counts[fault] for fault in JUDGES) or counts[NONE] > len(seeds) / 10


if __name__ == "__main__":
    sys.exit(main())
