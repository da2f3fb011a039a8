# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""usage: under_cures.py SOURCE PROGRAM

`PROGRAM all` runs each `CASE(NAME) { // correct` of SOURCE, and must pass with no
cure and under each. If it does not, the cases run one by one to name the culprits.
A kernel that prints "FILE:LINE ran on the device" under --on-host needs a warning.
"""

import re
import subprocess
import sys
from pathlib import Path

SINGLE = ["--mirror all", "--zero all", "--serial all", "--on-host all"]
CURES = ["", *SINGLE, "--mirror to:Data", "--mirror from:Data", " ".join(SINGLE)]


def find_fault(program, cure, case):
    try:
        run = subprocess.run(
            ["omp-sync", "run", *cure.split(), program, case], stdin=subprocess.DEVNULL,
            capture_output=True, text=True, errors="replace", timeout=120,
        )
    except subprocess.TimeoutExpired:
        return "it hangs"
    if run.returncode:
        return f"status {run.returncode}, {(run.stdout or run.stderr).strip()[-200:]}"
    if "--on-host" not in cure:
        return ""
    for kernel in re.findall(r"([^/\s]+:\d+) ran on the device", run.stdout):
        if not re.search(rf"{kernel}\b.* stays on the device", run.stderr):
            return f"nothing says that {kernel} stays on the device"
    return ""


def main(source, program):
    cases = re.findall(r"CASE\((\w+)\).* correct$", Path(source).read_text(), re.M)
    faults = []
    for cure in CURES:
        if together := find_fault(program, cure, "all"):
            alone = [(case, find_fault(program, cure, case)) for case in cases]
            found = [row for row in alone if row[1]] or [("all", together)]
            faults += [f"{case} with [{cure}]: {fault}" for case, fault in found]
    sys.exit("\n".join(faults) or (None if cases else "there is no case"))


main(*sys.argv[1:])
