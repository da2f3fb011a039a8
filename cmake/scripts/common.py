# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What the build scripts share: paths, running commands, and failing well."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Callable, Mapping, Optional, Union

ROOT = Path(__file__).resolve().parents[2]
Word = Union[str, Path]


class Failure(Exception):
    """An error whose text names the cause and the cure."""


def say(message: str) -> None:
    print(f"-- {message}", flush=True)


def run(
    *command: Word,
    cwd: Optional[Path] = None,
    env: Optional[Mapping[str, str]] = None,
) -> str:
    """Return the command's output, or raise a Failure that quotes it."""
    try:
        result = subprocess.run(
            command,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
    except FileNotFoundError:
        raise Failure(f"{command[0]} is not installed; install it.") from None
    if result.returncode:
        output = (result.stdout + result.stderr).strip()
        raise Failure(f"{command[0]} failed:\n{output}")
    return result.stdout


def fresh_directory(path: Path) -> Path:
    """Make an empty directory, dropping what an interrupted run left."""
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir(parents=True)
    return path


def run_main(main: Callable[[], None]) -> None:
    try:
        main()
    except (Failure, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
