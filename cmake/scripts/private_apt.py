# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Download from the machine's apt sources, without root or changing them."""

import re
from pathlib import Path

from common import Failure, fresh_directory, run


def _configured_sources() -> list[Path]:
    settings = run(
        "apt-config", "shell",
        "LIST", "Dir::Etc::SourceList/f",
        "PARTS", "Dir::Etc::SourceParts/d",
    )
    paths = dict(re.findall(r"^(\w+)='(.*)'$", settings, re.MULTILINE))
    parts = Path(paths["PARTS"])
    files = [Path(paths["LIST"]), *parts.glob("*.list"), *parts.glob("*.sources")]
    return [file for file in files if file.is_file()]


def download(work: Path, kind: str, *arguments: str) -> None:
    """Run `apt-get ARGUMENTS` in `work`, over sources of type `kind`."""
    parts = fresh_directory(work) / "sources"
    for folder in (parts, work / "lists" / "partial", work / "cache"):
        folder.mkdir(parents=True)
    for number, file in enumerate(_configured_sources()):
        text = re.sub(r"(?m)^deb(-src)?(?=\s)", kind, file.read_text())
        text = re.sub(r"(?m)^Types:.*$", f"Types: {kind}", text)
        (parts / f"{number}{file.suffix}").write_text(text)
    apt = [
        "apt-get",
        "-oDir::Etc::SourceList=/dev/null",
        f"-oDir::Etc::SourceParts={parts}",
        f"-oDir::State::Lists={work / 'lists'}",
        f"-oDir::Cache={work / 'cache'}",
    ]
    try:
        run(*apt, "update")
    except Failure:
        pass  # One unreachable third-party source must not stop the rest.
    run(*apt, *arguments, cwd=work)
