# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Find, check and unpack the pinned LLVM release."""

import hashlib
import http.client
import json
import re
import shutil
import urllib.request
from pathlib import Path
from typing import Optional

import private_apt
from common import ROOT, Failure, fresh_directory, run, say

RELEASE = json.loads((ROOT / "llvm" / "release.json").read_text())
VERSION = RELEASE["version"]
NAME_A_SOURCE = (
    f"Set OMP_SYNC_LLVM_SOURCE to a tarball or a source tree of LLVM {VERSION}."
)


def _sha256(file: Path) -> str:
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def _check_tarball(file: Path) -> None:
    digest = _sha256(file)
    known = [RELEASE[origin] for origin in ("debian", "official")]
    if all(digest != entry["sha256"] for entry in known):
        expected = "".join(f"  {e['sha256']}  {e['file']}\n" for e in known)
        raise Failure(
            f"{file} has SHA-256 {digest}, so it is damaged or is not LLVM "
            f"{VERSION}. These are accepted:\n{expected}"
            "Download it again, or unpack it yourself and name the folder."
        )


def _check_tree(tree: Path) -> None:
    file = tree / "cmake" / "Modules" / "LLVMVersion.cmake"
    text = file.read_text() if file.is_file() else ""
    found = ".".join(re.findall(r"set\(LLVM_VERSION_\w+ (\d+)\)", text))
    if found != VERSION:
        what = f"holds LLVM {found}" if found else "is not a tree of LLVM 19"
        raise Failure(f"{tree} {what}; the patches are for {VERSION}. {NAME_A_SOURCE}")
    for path in RELEASE["paths"]:
        if not (tree / path).exists():
            raise Failure(f"{tree} lacks {path}. {NAME_A_SOURCE}")


def check(source: Path) -> None:
    """Refuse a source that the user named unless it is the pinned release."""
    if source.is_dir():
        _check_tree(source)
    elif source.is_file():
        _check_tarball(source)
    else:
        raise Failure(f"{source} does not exist. {NAME_A_SOURCE}")


def _fetch_debian(work: Path) -> None:
    package = RELEASE["debian"]["package"]
    private_apt.download(work, "deb-src", "source", "--download-only", package)


def _fetch_official(work: Path) -> None:
    entry = RELEASE["official"]
    with urllib.request.urlopen(entry["url"], timeout=60) as response:
        with (fresh_directory(work) / entry["file"]).open("wb") as file:
            shutil.copyfileobj(response, file)


def _download(folder: Path) -> Path:
    origins = {"debian": _fetch_debian, "official": _fetch_official}
    for origin in origins:
        cached: Path = folder / RELEASE[origin]["file"]
        if cached.is_file() and _sha256(cached) == RELEASE[origin]["sha256"]:
            return cached
    problems = ""
    work = folder / "partial"
    for origin, fetch in origins.items():
        name: str = RELEASE[origin]["file"]
        say(f"Downloading {name}")
        try:
            fetch(work)
            _check_tarball(work / name)
            return (work / name).replace(folder / name)
        except (Failure, OSError, http.client.HTTPException) as error:
            problems += f"{name}: {error}\n"
        finally:
            shutil.rmtree(work, ignore_errors=True)
    raise Failure(f"cannot download LLVM {VERSION}.\n{problems}{NAME_A_SOURCE}")


def unpack(source: Optional[Path], downloads: Path, destination: Path) -> None:
    """Fill `destination` from a checked source, or else from a download."""
    source = source or _download(downloads)
    say(f"Unpacking {source}")
    fresh_directory(destination)
    if source.is_dir():
        run("cp", "-R", *(source / p for p in RELEASE["paths"]), destination)
        return
    run(
        "tar", "--extract", "--use-compress-program=xz -T0", "--force-local",
        "--file", source, "--strip-components=1", "--no-same-owner",
        "--wildcards", "--no-wildcards-match-slash",
        *(f"*/{path}" for path in RELEASE["paths"]),
        cwd=destination,
    )
