# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Checks random kernels, each in a racy and a correct form, and gives the rates.

It fails if a correct one has a finding above a lead, if a racy one is missed in
silence, or if under 95% of the racy ones are named at their statement.
"""

import argparse
import collections
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import kernels

# Compiling takes most of the time, so one program holds this many seeds.
BATCH = 25


def check(folder, *words):
    # With one thread, libomp skips iterations of a loop whose chunks are of one.
    run = subprocess.run(
        ["omp-sync", "check", "--json", "found.json", "./app", *words], cwd=folder,
        env={**os.environ, "OMP_NUM_THREADS": "2"}, capture_output=True, text=True,
    )
    report = json.loads(Path(folder, "found.json").read_text())
    assert run.returncode in (0, 1) and report["checked"], run.stderr
    return report


def judge(report, lines, is_racy):
    """Returns the outcome for the kernel that has these lines, by their marks."""
    found = [
        each for each in report["findings"]
        if each["first"]["line"] in lines and not each.get("lead")
    ]
    has_gap = any(f":{line}," in gap for gap in report["not_watched"] for line in lines)
    if not is_racy:
        return "ACCUSED" if found else "correct, with a gap" if has_gap else "correct"
    for each in found:
        if each["kind"] == "kernel-race" and any(
            lines.get(statement["line"]) for statement in each["statements"]
        ):
            return "named"
    return "at another line" if found else "owned up to" if has_gap else "MISSED"


def measure(seeds, compiler, folder):
    source, places = kernels.write_program(seeds)
    Path(folder, "app.c").write_text(source)
    level = f"-O{2 * (seeds[0] // BATCH % 2)}"
    subprocess.run([*compiler, level, "app.c", "-o", "app"], cwd=folder, check=True)
    for is_racy in (False, True):
        report = check(folder, *["racy"] * is_racy)
        for seed in seeds:
            kind, lines = places[seed, is_racy]
            yield f"{seed} ({kind}, {level})", judge(report, lines, is_racy)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("compiler", nargs="+")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    counts = collections.Counter()
    with tempfile.TemporaryDirectory() as folder:
        for start in range(0, len(seeds), BATCH):
            batch = seeds[start:start + BATCH]
            for name, outcome in measure(batch, options.compiler, folder):
                counts[outcome] += 1
                if outcome not in ("correct", "named"):
                    print(f"seed {name}: {outcome}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
    sys.exit(
        counts["ACCUSED"] + counts["MISSED"] > 0 or counts["named"] < 0.95 * len(seeds)
    )


main()
