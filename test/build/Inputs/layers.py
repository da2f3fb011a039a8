# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""usage: layers.py FOLDER. Fails if a file goes against the layers."""

import graphlib
import re
import sys
from pathlib import Path

SHARED = ["Arch", "Support", "Formats", "Core"]
HOST = ["Host", "Host/Libraries", "Host/Service"]
BELOW_CHECK = [*SHARED, "Buffers"]
CHECK = [*HOST, "Check/Model", "Check/Findings", "Check/Detect"]
REPLAY = ["Replay", "Replay/Verdicts", "Replay/Child", "Replay/Experiments"]
SUBSCRIBERS = [
    "Check/Observe/Checker.h", "Cure/Curer.h", "Cure/Probes.h",
    "Replay/Subscriber/Replayer.h",
]
ENGINE = [
    *SHARED, "Force", "Report", "Host/Stepper.h", "Buffers/Tracker.h", *SUBSCRIBERS,
    "Engine",
]
TOOL = [*SHARED, "Tool/Common", "Tool/Launch"]
PROCESSORS = ["Arch/X86_64", "Arch/AArch64"]
MAY_INCLUDE = {
    "Arch": ["Support/Range.h", *(f"{folder}/Constants.h" for folder in PROCESSORS)],
    **dict.fromkeys(PROCESSORS, ["Arch", "Support"]),
    "Support": ["Arch/Constants.h"],
    "Formats": ["Support"],
    "Core": ["Arch", "Support", "Formats"],
    "Force": SHARED,
    "Report": SHARED,
    "Host": SHARED,
    "Host/Libraries": [*SHARED, "Host"],
    "Host/Service": [*SHARED, *HOST],
    "Buffers": [*SHARED, *HOST],
    "Check/Model": SHARED,
    "Check/Findings": [*BELOW_CHECK, "Report"],
    "Check/Detect": [*BELOW_CHECK, "Check/Model", "Check/Findings"],
    "Check/Observe": [*BELOW_CHECK, "Report/ReportWriter.h", *CHECK],
    "Cure": [*BELOW_CHECK, *HOST],
    "Replay/Verdicts": ["Support/Range.h", "Core/Limits.h"],
    "Replay/Child": [*SHARED, "Replay/Verdicts"],
    "Replay": [*SHARED, *REPLAY],
    "Replay/Experiments": [*SHARED, *REPLAY],
    "Replay/Subscriber": [*BELOW_CHECK, *REPLAY, "Check/Findings"],
    "Engine": ENGINE,
    "Patched": ENGINE,
    "Interposer": ENGINE,
    "Loader": ["Arch/Constants.h", "Arch/Freestanding.h", "Support", "Formats"],
    "HostDevice": [],
    "HostQueue": ["Support"],
    "Tool/Common": SHARED,
    "Tool/Launch": TOOL,
    "Tool/Compare": [*SHARED, "Tool/Common"],
    "Tool/Fix": [*SHARED, "Tool/Common"],
    "Tool/Bisect": [*TOOL, "Tool/Compare", "Tool/Fix/Fixer.h"],
    "Tool/Check": [*TOOL, "Tool/Fix/Fixer.h"],
    "Tool/Doctor": TOOL,
    "Tool/Trace": TOOL,
    "Tool": TOOL,
}
# Text that matches a pattern belongs in none of these folders.
FORBIDDEN = [
    # A port to another processor is to have one folder to look at.
    (r"\b(REG_[A-Z]+|__(x86_64|aarch64)__|R_(X86_64|AARCH64)_\w+|__SSE\w*|asm|"
     r"uc_mcontext|\w+intrin\.h)\b",
     "names a register, an instruction or a processor",
     [folder for folder in MAY_INCLUDE if not folder.startswith("Arch")]),
    # These run under the leaf lock, or are plain data.
    (r"<(unistd|csignal|sys/\w+)(\.h)?>|Support/Memory\.h|DeviceMemoryTy",
     "could block or fault", ["Check/Model", "Check/Detect", "Cure/Merge.cpp"]),
    # The settings come from one table, and are handed in.
    (r"\bgetenv\b", "reads the environment",
     [folder for folder in MAY_INCLUDE
      if folder.startswith((*SHARED, "Force", "Report", "Buffers", "Check", "Cure"))
      or folder.partition("/")[0] == "Host"]),
    # Only the service of the watches wraps the allocator and protects pages.
    (r"\b(malloc_usable_size|mprotect|sigaction)\b", "does the job of Host",
     ["Buffers", "Cure"]),
    # These run in signal handlers.
    (r"GuardTy|mutex", "takes a lock", ["Host", *PROCESSORS]),
]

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
        if not {header, str(Path(header).parent)} & {folder, *MAY_INCLUDE[folder]}:
            problems.append(f"{name} must not include {header}")
    for pattern, fault, folders in FORBIDDEN:
        if {folder, str(name)} & {*folders} and re.search(pattern, file.read_text()):
            problems.append(f"{name} {fault}")
try:
    graphlib.TopologicalSorter(graph).prepare()
except graphlib.CycleError as error:
    problems.append(f"include cycle: {' -> '.join(error.args[1])}")
sys.exit("\n".join(problems) or 0)
