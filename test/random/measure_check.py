# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Check random programs and their correct twins, and count how that turns out.

It fails on a false certain finding, on a race that is missed with no word in
not_watched, on a program that is harmed, or if too many races are missed at all.
"""

import sys

import batches
import programs

FAULTS = ("false certain finding", "missed in silence", "harmed")
MISSES = ("found with no second line", "missed, and a gap is named", FAULTS[1])
NOISE = "twin with a possible finding"


def check(program, *arguments):
    run, report = batches.check(program, *arguments)
    is_certain = any(finding["certain"] for finding in report["findings"])
    is_harmed = run.returncode != is_certain
    if is_harmed:
        print(f"{program.name} {arguments} ends with status {run.returncode}:")
        print(run.stderr)
    return report, is_harmed


def judge_race(report, culprit, other):
    races = [
        (race["first"].get("line"), side.get("line"), race["certain"])
        for race in report["findings"] if race["kind"] == "race"
        for side in [race["second"], *race.get("others", [])]
    ]
    if any(certain and first not in culprit for first, _, certain in races):
        return FAULTS[0]
    if named := [certain for first, second, certain in races
                 if first in culprit and second in other]:
        return "named as certain" if any(named) else "named as possible"
    if any(first in culprit for first, _, _ in races):
        return MISSES[0]
    gaps = " ".join(report["not_watched"])
    is_told = any(f":{line}," in gaps for line in culprit)
    return MISSES[1] if is_told else FAULTS[1]


def judge_twin(report):
    if any(finding["certain"] for finding in report["findings"]):
        return FAULTS[0]
    if report["findings"]:
        return NOISE
    return "twin with a gap" if report["not_watched"] else "twin clean"


def run_batch(seeds, compiler, folder):
    text, facts = programs.make_source(seeds)
    program, level = batches.build(text, seeds, compiler, folder)
    outcomes = []
    for seed, (description, culprit, other) in facts.items():
        racy, is_racy_harmed = check(program, str(seed))
        twin, is_twin_harmed = check(program, str(seed), "fixed")
        outcomes += [
            (outcome, f"{program.name} {seed} at {level}: {description}")
            for outcome in (judge_race(racy, culprit, other), judge_twin(twin),
                            *[FAULTS[2]] * (is_racy_harmed or is_twin_harmed))
        ]
    return outcomes


def main():
    parser = batches.make_parser(__doc__)
    parser.add_argument("--most-missed", type=float, default=5, metavar="PERCENT")
    options = parser.parse_args()
    usual = "named as certain", "named as possible", "twin clean", "twin with a gap"
    counts = batches.tally(batches.run(options, run_batch), usual)
    missed = 100 * sum(counts[outcome] for outcome in MISSES) / options.count
    print(f"{options.count} programs, {missed:.1f}% missed")
    return any(counts[fault] for fault in FAULTS) or missed > options.most_missed


if __name__ == "__main__":
    sys.exit(main())
