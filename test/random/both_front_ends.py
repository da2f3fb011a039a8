# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""usage: both_front_ends.py SCRIPT BUILD COUNT

Runs a script of this folder on the patched runtime, and then through the interposer.
"""

import os
import subprocess
import sys
from pathlib import Path

import offload_compiler

script, build, count = sys.argv[1:]
triple = subprocess.check_output(["clang-19", "-dumpmachine"], text=True).strip()
setups = [
    ("LLVM 19", ["clang-19", *offload_compiler.host_flags(build, triple)],
     f"{build}/stock")
]
if later := offload_compiler.find_later_llvm(build):
    setups.append(("LLVM 22", [later.clang, *later.flags(triple)], later.runtimes))

status = 0
for name, compiler, runtimes in setups:
    print(name, flush=True)
    status |= subprocess.call(
        [sys.executable, "-B", Path(__file__).with_name(script), "--count", count,
         "--", *compiler, "-g"],
        env={**os.environ, "PATH": f"{build}/bin:{os.environ['PATH']}",
             "LD_LIBRARY_PATH": str(runtimes), "OMP_TARGET_OFFLOAD": "mandatory"},
    )
sys.exit(status)
