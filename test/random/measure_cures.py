# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Run random correct programs under each cure, and fail if one's output changes.

A run with offload disabled shows that a program does not rely on having two copies.
"""

import subprocess
import sys

import batches
import correct_programs

SINGLE = ["--mirror all", "--zero all", "--serial all", "--on-host all"]
CURES = [*SINGLE, "--mirror to:Data", "--mirror from:Data", " ".join(SINGLE)]
ONE_COPY = "offload disabled"


def run(program, seeds, cure):
    command = ["omp-sync", "run", *cure.split()]
    if cure == ONE_COPY:
        command = ["env", "OMP_TARGET_OFFLOAD=disabled"]
    try:
        result = subprocess.run(
            [*command, program, *map(str, seeds)], stdin=subprocess.DEVNULL,
            capture_output=True, text=True, timeout=120,
        )
    except subprocess.TimeoutExpired:
        return ["a hang"]
    return result.stdout.splitlines() + [result.returncode] * bool(result.returncode)


def run_batch(seeds, compiler, folder):
    text = correct_programs.make_source(seeds)
    program, level = batches.build(text, seeds, compiler, folder)
    plain = run(program, seeds, "")
    if [str(line).split()[0] for line in plain] != [*map(str, seeds)]:
        return [(seeds, f"{program.name} at {level} fails with no cure: {plain}")]
    changed = []
    for cure in (ONE_COPY, *CURES):
        if run(program, seeds, cure) != plain:
            culprits = [seed for seed, line in zip(seeds, plain)
                        if run(program, [seed], cure) != [line]] or seeds
            changed.append((culprits, f"{program.name} at {level}, with {cure}"))
    return changed


def main():
    options = batches.make_parser(__doc__).parse_args()
    changed = batches.run(options, run_batch)
    for seeds, setting in changed:
        print(f"changed: {setting}:", *seeds)
    count = len({seed for seeds, _ in changed for seed in seeds})
    print(f"{options.count} programs, {count} changed")
    return bool(changed)


if __name__ == "__main__":
    sys.exit(main())
