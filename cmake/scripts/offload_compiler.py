# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Flags that build an offload program against the stock runtime."""

import os
import shutil
from pathlib import Path
from typing import Optional, Sequence

from common import Word


def _common_flags(build: Word) -> list[str]:
    return ["-fopenmp", f"-I{build}/include", f"-L{build}/stock"]


def host_flags(build: Word, triple: str) -> list[str]:
    return [*_common_flags(build), f"-fopenmp-targets={triple}", "-nogpulib"]


def find_cuda() -> Optional[Path]:
    """The toolkit that CUDA_HOME names, or else one in a usual place."""
    if "CUDA_HOME" in os.environ:
        places = [Path(os.environ["CUDA_HOME"])]
    else:
        ptxas = shutil.which("ptxas")
        places = [Path(ptxas).resolve().parents[1]] if ptxas else []
        places.append(Path("/usr/local/cuda"))
    return next((p for p in places if (p / "bin" / "ptxas").exists()), None)


def cuda_flags(build: Word, toolkit: Path, archs: Sequence[str]) -> list[str]:
    return [
        "-gline-tables-only",
        "-O2",
        *_common_flags(build),
        *(f"--offload-arch={arch}" for arch in archs),
        f"--cuda-path={toolkit}",
        f"--libomptarget-nvptx-bc-path={build}/stock",
        "-Wno-unknown-cuda-version",
    ]
