# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""usage: check_tables.py SOURCE_FOLDER MANUAL

Fails unless the manual lists just the kinds of Kinds.def and the limits of
Limits.def, with their values, and each kind that is not a replay's has its file.
"""

import re
import sys
from pathlib import Path

UNITS = {"": 1, " KiB": 1 << 10, " MiB": 1 << 20}
folder, manual = Path(sys.argv[1]), Path(sys.argv[2]).read_text()

table = (folder / "Check/Findings/Kinds.def").read_text()
kinds = dict(re.findall(r'(?m)^FINDING_KIND\((\w+), "(.*)"\)', table))
of_replay = re.findall(r'(?m)^REPLAY_KIND\(\w+, "(.*)"\)', table)
limits = {
    name: int(value) << int(shift or 0)
    for name, value, shift in re.findall(
        r"(?m)^LIMIT\((\w+), (\d+)(?: << (\d+))?\)",
        (folder / "Core/Limits.def").read_text(),
    )
}
listed_kinds = set(re.findall(r"(?m)^\|[\w ]*\| `([a-z-]+)` \|", manual)) - {"kind"}
listed_limits = {
    name: int(value.replace(",", "")) * UNITS[unit]
    for name, value, unit in re.findall(
        r"(?m)^\| `([A-Z]\w+)`(?: \*)? \| ([\d,]+)( [KM]iB)? \|", manual
    )
}
files = {file.stem for file in (folder / "Check/Detect").glob("*.cpp")}
differences = [
    *({*kinds.values(), *of_replay} ^ listed_kinds),
    *(limits.items() ^ listed_limits.items()),
    *(kinds.keys() ^ files),
]
sys.exit(f"these do not match: {differences}" if differences or not limits else 0)
