# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""usage: set_cubin_header.py PROGRAM OUTPUT ABI_VERSION FLAGS"""

import re
import shutil
import struct
import sys
from pathlib import Path

program, output, version, flags = sys.argv[1:]
data = bytearray(Path(program).read_bytes())
# A 64-bit executable ELF file for EM_CUDA.
header = re.compile(rb"\x7fELF\x02.{11}\x02\x00\xbe\x00", re.DOTALL)
(start,) = [match.start() for match in header.finditer(data)]
data[start + 8] = int(version)
struct.pack_into("<I", data, start + 48, int(flags, 0))
Path(output).write_bytes(data)
shutil.copymode(program, output)
