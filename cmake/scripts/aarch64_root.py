# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Unpack Debian's AArch64 libraries and an emulator into a folder.

Nothing is installed, and the machine's package manager learns no architecture.
"""

import argparse
import os
import shutil
from pathlib import Path

import private_apt
from common import Failure, fresh_directory, run_main, say
from offload_compiler import LATER_MAJOR

PACKAGES = (
    "libclang-common-19-dev", "libclang-rt-19-dev", "libffi-dev", "libgtest-dev",
    "libstdc++-12-dev", "libzstd-dev", "llvm-19-dev", "zlib1g-dev",
)
LATER_PACKAGES = (
    f"libllvm{LATER_MAJOR}", f"libflang-{LATER_MAJOR}-dev",
    f"libclang-rt-{LATER_MAJOR}-dev",
)
HEADER_PACKAGES = ("libc6-dev", "libgcc-12-dev", "libstdc++-12-dev", "linux-libc-dev")
EMULATOR = "qemu-aarch64-static"


def keep_links_within(root: Path) -> None:
    for link in root.rglob("*"):
        if link.is_symlink() and link.readlink().is_absolute():
            target = root / link.readlink().relative_to("/")
            link.unlink()
            link.symlink_to(os.path.relpath(target, link.parent))


def unpack_all(root: Path, work: Path) -> None:
    private_apt.unpack(PACKAGES, root, "arm64", with_dependencies=True)
    try:
        private_apt.unpack(LATER_PACKAGES, root, "arm64")
    except Failure as error:
        say(f"LLVM {LATER_MAJOR} cannot be had for AArch64: {error}")
    keep_links_within(root)
    private_apt.unpack(["qemu-user-static"], work / "qemu")
    shutil.copy(work / "qemu" / "usr" / "bin" / EMULATOR, root)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("destination", type=Path)
    parser.add_argument("--headers", action="store_true", help="only enough to compile")
    options = parser.parse_args()
    destination: Path = options.destination.resolve()
    if destination.exists():
        return
    say(f"Unpacking Debian's arm64 packages into {destination}")
    work = fresh_directory(destination.with_suffix(".partial"))
    root = work / "root"
    if options.headers:
        private_apt.unpack(HEADER_PACKAGES, root, "arm64")
    else:
        unpack_all(root, work)
    root.rename(destination)
    shutil.rmtree(work)


if __name__ == "__main__":
    run_main(main)
