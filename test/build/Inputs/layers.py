# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""usage: layers.py FOLDER. Fails if an include goes against the layers."""

import graphlib
import re
import sys
from pathlib import Path

SHARED = ["Support", "Formats", "Core"]
ENGINE = [*SHARED, "Force", "Report", "Check", "Engine"]
TOOL = [*SHARED, "Tool/Common", "Tool/Launch"]
MAY_INCLUDE = {
    "Support": [],
    "Formats": ["Support"],
    "Core": ["Support", "Formats"],
    "Force": SHARED,
    "Report": SHARED,
    "Check": [*SHARED, "Report"],
    "Engine": ENGINE,
    "Patched": ENGINE,
    "Interposer": ENGINE,
    "Loader": ["Support", "Formats"],
    "HostQueue": ["Support"],
    "Tool/Common": SHARED,
    "Tool/Launch": TOOL,
    "Tool/Bisect": TOOL,
    "Tool/Check": TOOL,
    "Tool/Doctor": TOOL,
    "Tool/Trace": TOOL,
    "Tool": TOOL,
}

root = Path(sys.argv[1])
graph, problems = {}, []
for file in root.rglob("*"):
    if file.suffix not in (".c", ".cpp", ".h"):
        continue
    name = file.relative_to(root)
    folder = str(name.parent)
    graph[str(name)] = re.findall(r'#include "(?!llvm/)(.*)"', file.read_text())
    if folder not in MAY_INCLUDE:
        problems.append(f"{folder} has no place among the layers")
        continue
    for header in graph[str(name)]:
        if str(Path(header).parent) not in (folder, *MAY_INCLUDE[folder]):
            problems.append(f"{name} must not include {header}")
try:
    graphlib.TopologicalSorter(graph).prepare()
except graphlib.CycleError as error:
    problems.append(f"include cycle: {' -> '.join(error.args[1])}")
sys.exit("\n".join(problems) or 0)
