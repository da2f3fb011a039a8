# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""usage: follow_advice.py KIND SOURCE

Edits SOURCE as the one finding of that kind in found.json advises. Each statement
of SOURCE is on one line.
"""

import json
import re
import sys

kind, source = sys.argv[1:]
with open("found.json") as file:
    [finding] = [each for each in json.load(file)["findings"] if each["kind"] == kind]
with open(source) as file:
    lines = ["", *file.read().splitlines()]


def before(line, text):
    lines[int(line)] = f"{text}\n{lines[int(line)]}"


def replace(line, old, new):
    lines[int(line)], count = re.subn(old, new, lines[int(line)], count=1)
    assert count, lines[int(line)]


def unmap_before_free(name):
    [line] = [number for number, text in enumerate(lines) if "free(" in text]
    before(line, f"#pragma omp target exit data map(delete : {name})")


AT = r"\S+?:(\d+)"
EDITS = {
    rf"add a taskwait before {AT}": lambda line: before(line, "#pragma omp taskwait"),
    rf"add a taskwait after {AT}$":
        lambda line: before(int(line) + 2, "#pragma omp taskwait"),
    rf"map more at {AT}": lambda line: replace(line, r":N\]", ":N + 1]"),
    rf"shorten the section at {AT}": lambda line: replace(
        line, r" \* sizeof \*\w+", ""
    ),
    rf"add target update to\((\S+)\) after {AT}": lambda name, line: before(
        int(line) + 1, f"#pragma omp target update to({name})"
    ),
    rf"map \w+ as (\w+) at {AT}": lambda kind, line: replace(line, "alloc", kind),
    rf"map what (\w+) points to, at {AT}":
        lambda name, line: replace(line, "$", f" map({name}[:N])"),
    r"unmap (\S+) before its memory goes": unmap_before_free,
}
[(match, edit)] = [
    (match, edit) for pattern, edit in EDITS.items()
    if (match := re.match(pattern, finding["advice"]))
]
edit(*match.groups())
with open(source, "w") as file:
    file.write("\n".join(lines[1:]) + "\n")
