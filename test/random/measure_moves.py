# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Check random programs that move data, each with one fault and with none.

It fails if a correct one has a finding above a lead or is harmed, if a fault that
changes the output is missed in silence, or if under 95% of those are named.
"""

import sys

import batches
import moves

NAMED, AS_LEAD, HARMLESS = "named", "named by a lead", "fault with no effect"
OWNED, ELSEWHERE = "missed, and a gap is named", "put down to other data"
NO_TIME = "missed, and unwatched constructs are counted"
FAULTS = ACCUSED, HARMED, MISSED = "twin accused", "twin harmed", "missed in silence"


def judge_fault(report, name, kernels):
    def names_it(finding):
        return (finding["variable"] or "").partition("[")[0] == name and (
            finding["first"].get("line") in kernels or finding.get("lead"))

    if named := list(filter(names_it, report["findings"])):
        return AS_LEAD if all(each.get("lead") for each in named) else NAMED
    if any(not each.get("lead") for each in report["findings"]):
        return ELSEWHERE
    if any(f" {name}[" in gap for gap in report["not_watched"]):
        return OWNED
    return NO_TIME if report["unwatched_constructs"] else MISSED


def judge_twin(run, report, output):
    if run.stdout != output:
        return HARMED
    if any(not each.get("lead") for each in report["findings"]):
        return ACCUSED
    if report["findings"]:
        return "twin with a lead"
    return "twin with a gap" if report["not_watched"] else "twin clean"


def run_batch(seeds, compiler, folder):
    text, facts = moves.make_source(seeds)
    program, level = batches.build(text, seeds, compiler, folder)
    for seed, (fault, name, kernels) in facts.items():
        right, wrong = (batches.get_output(program, seed, *form)
                        for form in (["fixed"], []))
        where = f"{program.name} {seed} at {level}: {fault} of {name}"
        twin = batches.check(program, "--strict", seed, "fixed")
        yield judge_twin(*twin, right), where
        yield HARMLESS if right == wrong else judge_fault(
            batches.check(program, "--strict", seed)[1], name, kernels), where


def main():
    options = batches.make_parser(__doc__).parse_args()
    counts = batches.tally(batches.run(options, run_batch),
                           usual=(NAMED, HARMLESS, "twin clean", "twin with a gap"))
    named = counts[NAMED] + counts[AS_LEAD]
    missed = counts[OWNED] + counts[ELSEWHERE] + counts[NO_TIME]
    return any(counts[fault] for fault in FAULTS) or named < 0.95 * (named + missed)


if __name__ == "__main__":
    sys.exit(main())
