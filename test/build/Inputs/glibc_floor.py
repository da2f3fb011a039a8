# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""usage: glibc_floor.py VERSION OBJECT...

glibc keeps each version that a function has had, so the lowest is its first.
"""

import re
import subprocess
import sys

# Older headers spell these in another way, or do without.
FROM_HEADERS = re.compile(
    r"[fl]?stat(at)?(64)?|__libc_single_threaded|__isoc23_.*|pthread_cond_clockwait"
)


def output(*command):
    return subprocess.check_output(command, text=True)


def parse(version):
    return tuple(map(int, version.split(".")))


floor, *objects = sys.argv[1:]
first = {}
for library in ("libc.so.6", "libm.so.6"):
    path = output("clang", f"-print-file-name={library}").strip()
    symbols = output("llvm-nm", "-D", "--defined-only", path)
    for name, version in re.findall(r"(\w+)@+GLIBC_([\d.]+)", symbols):
        first[name] = min(first.get(name, version), version, key=parse)
used = set(output("llvm-nm", "--undefined-only", "-j", *objects).split())
late = [
    f"{name} needs glibc {first[name]}"
    for name in sorted(used & first.keys())
    if parse(first[name]) > parse(floor) and not FROM_HEADERS.fullmatch(name)
]
sys.exit("\n".join(late) or 0)
