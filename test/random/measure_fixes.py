# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Fix random faulty programs with `check --fix`, and count how that turns out.

A patch works if the program then prints what its correct twin does, even with each
nowait delayed, and a check finds nothing. This fails on a patch that does not work, or
if fewer than 90% get one. Faults that are meant to get only words are counted apart.
"""

import os
import subprocess
import sys

import batches
import kernels
import moves
import programs

WORKS, NONE, WORDS = "patched, and right", "no patch", "words, as is meant"
FAULTS = WRONG, NOISY = "patched, but wrong", "patched, but still has a finding"
HARMLESS = "fault with no effect"
ONLY_WORDS = ("short", "recurrence", "stencil in place", "transpose", "barrier",
              "nowait", "last one wins")
GENERATORS = programs, moves, kernels


def run_batch(seeds, compiler, folder):
    generator = GENERATORS[seeds[0] // batches.SIZE // 3 % len(GENERATORS)]
    text, facts = generator.make_source(seeds)
    program, level = batches.build(text, seeds, compiler, folder)
    source, right = program.with_suffix(".c"), {}
    for seed in seeds:
        right[seed] = batches.get_output(program, seed, "fixed")
        if generator is moves and batches.get_output(program, seed) == right[seed]:
            right[seed] = None
        else:
            batches.check(program, f"--fix={seed}.diff", seed)
    patched = [seed for seed in seeds if right[seed] is not None
               and (folder / f"{seed}.diff").stat().st_size]
    # From the last, so that each patch finds its lines where they were.
    for seed in reversed(patched):
        subprocess.run(["patch", "-sp1", "--fuzz=0", f"--input={seed}.diff"],
                       cwd=folder, check=True)
    batches.build(source.read_text(), seeds, compiler, folder)

    for seed in seeds:
        fault = facts[(seed, True) if generator is kernels else seed][0]
        where = f"{program.name} {seed} at {level}: {fault}"
        if seed not in patched:
            yield (HARMLESS if right[seed] is None
                   else WORDS if fault.startswith(ONLY_WORDS) else NONE), where
            continue
        late = subprocess.run(
            ["omp-sync", "run", "--sites", "none", "--delay", "5", program, str(seed)],
            capture_output=True, text=True, timeout=240)
        yield (WRONG if late.returncode or late.stdout != right[seed]
               else NOISY
               if batches.check(program, "--fail-on=possible", seed)[0].returncode
               else WORKS), where


def main():
    options = batches.make_parser(__doc__).parse_args()
    # With one thread, libomp skips iterations of a loop whose chunks are of one.
    os.environ["OMP_NUM_THREADS"] = "2"
    counts = batches.tally(batches.run(options, run_batch), (WORKS, WORDS, HARMLESS))
    return any(counts[fault] for fault in FAULTS) or 9 * counts[NONE] > counts[WORKS]


if __name__ == "__main__":
    sys.exit(main())
