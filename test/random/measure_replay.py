# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Checks random kernels, each in a racy and a correct form, and gives the rates.

It fails if a correct one has a finding above a lead, if a racy one is missed in
silence, or if under 95% of the racy ones are named at their statement.
"""

import os
import sys

import batches
import kernels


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


def run_batch(seeds, compiler, folder):
    text, places = kernels.make_source(seeds)
    program, level = batches.build(text, seeds, compiler, folder)
    for is_racy in (False, True):
        run, report = batches.check(program, "all", *["fixed"] * (not is_racy))
        assert run.returncode in (0, 1) and report["checked"], run.stderr
        for seed in seeds:
            kind, lines = places[seed, is_racy]
            where = f"{program.name} {seed} at {level}: {kind}"
            yield judge(report, lines, is_racy), where


def main():
    options = batches.make_parser(__doc__).parse_args()
    # With one thread, libomp skips iterations of a loop whose chunks are of one.
    os.environ["OMP_NUM_THREADS"] = "2"
    counts = batches.tally(batches.run(options, run_batch), usual=("correct", "named"))
    return (counts["ACCUSED"] + counts["MISSED"] > 0
            or counts["named"] < 0.95 * options.count)


if __name__ == "__main__":
    sys.exit(main())
