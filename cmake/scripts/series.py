# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Keep the unpacked LLVM tree and llvm/patches in step, losing no edit."""

import argparse
import hashlib
import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Optional

import llvm_source
from common import ROOT, Failure, Word, run, run_main, say

PATCHES = ROOT / "llvm" / "patches"
BASE = "pristine"
# Our sources appear in the tree as links, where an exported series puts them.
LINKS = {
    f"offload/ForceSync/{folder.name}": folder
    for folder in sorted((ROOT / "openmp").iterdir())
    if folder.name not in ("HostDevice", "Interposer", "Loader", "Tool")
}


def git(tree: Path, *arguments: Word) -> str:
    """Run git free of the user's settings, which would change patch text."""
    for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):
        os.environ.pop(name, None)
    return run(
        "git", "-c", "user.name=omp-sync", "-c", "user.email=omp-sync@invalid",
        "-c", "gc.auto=0", "-c", "core.abbrev=12", *arguments,
        cwd=tree,
        env={"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"},
    ).strip()


def clone_pristine(tree: Path, scratch: Path) -> Path:
    git(tree, "clone", "--shared", "--branch", BASE, ".", scratch / "tree")
    return scratch / "tree"


def patch_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.patch"))


def format_patches(tree: Path, folder: Path, *options: str) -> None:
    git(
        tree, "format-patch", "--zero-commit", "--no-signature", *options,
        "--output-directory", folder, BASE,
    )


def apply_patch(tree: Path, patch: Path) -> None:
    try:
        git(tree, "am", "--keep-non-patch", "--committer-date-is-author-date", patch)
    except Failure as error:
        raise Failure(
            f"{patch.name} does not apply to LLVM {llvm_source.VERSION}. Restore "
            "it with `git checkout llvm/patches`, or, if you named a source "
            f"tree, name an unmodified one.\n{error}"
        ) from None


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for patch in patch_files(folder):
        digest.update(patch.name.encode() + patch.read_bytes())
    return digest.hexdigest()


class Tree:
    """The git repository of LLVM's source, with one commit for each patch."""

    def __init__(self, path: Path, patches: Path) -> None:
        self.path = path
        self.patches = patches
        self.state_file = path / ".git" / "omp-sync.json"

    def create(self, source: Optional[Path]) -> None:
        """Build the tree aside, so that it exists only once it is whole."""
        partial = self.path.with_suffix(".partial")
        llvm_source.unpack(source, self.path.parent / "downloads", partial)
        git(partial, "init", "--initial-branch=series")
        git(partial, "add", "--all", "--force")
        git(partial, "commit", "-m", f"LLVM {llvm_source.VERSION}")
        git(partial, "tag", BASE)
        (partial / ".git" / "info").mkdir(exist_ok=True)
        (partial / ".git" / "info" / "exclude").write_text(
            "/offload/ForceSync\n__pycache__/\n"
        )
        partial.rename(self.path)

    def check_base(self) -> None:
        if self.path.exists() and not git(self.path, "tag", "--list", BASE):
            raise Failure(
                f"{self.path} has lost its `{BASE}` tag, which marks LLVM's own "
                "source. If it holds no edits of yours, remove that folder and build "
                f"again. Otherwise run `git tag {BASE} COMMIT` there, on its first "
                "commit."
            )

    def state(self) -> dict[str, str]:
        """What the patches and HEAD were when they last agreed."""
        if not self.state_file.exists():
            return {"patches": "", "head": git(self.path, "rev-parse", BASE)}
        state: dict[str, str] = json.loads(self.state_file.read_text())
        return state

    def remember(self, head: str, patches: str) -> None:
        partial = self.state_file.with_suffix(".partial")
        partial.write_text(json.dumps({"patches": patches, "head": head}))
        partial.replace(self.state_file)

    def head(self) -> str:
        return git(self.path, "rev-parse", "HEAD")

    def is_dirty(self) -> bool:
        return bool(git(self.path, "status", "--porcelain"))

    def apply(self) -> None:
        """Follow a change of the patches, touching only files that differ."""
        state, digest = self.state(), _digest(self.patches)
        if state["patches"] == digest:
            return
        say(f"Applying {len(patch_files(self.patches))} patches")
        with tempfile.TemporaryDirectory() as scratch:
            work = clone_pristine(self.path, Path(scratch))
            for patch in patch_files(self.patches):
                apply_patch(work, patch)
            git(self.path, "fetch", work, "HEAD")
        target = git(self.path, "rev-parse", "FETCH_HEAD")
        if self.is_dirty() or self.head() not in (state["head"], target):
            raise Failure(
                f"{self.patches} changed, but {self.path} has edits that were "
                "not written back. Nothing was touched. Move that folder away, "
                "build again, and carry your edits over to the new tree."
            )
        git(self.path, "reset", "--hard", target)
        self.remember(target, digest)

    def link_sources(self) -> None:
        for name, target in LINKS.items():
            link = self.path / name
            if link.resolve() != target:
                link.parent.mkdir(exist_ok=True)
                link.unlink(missing_ok=True)
                link.symlink_to(target)

    def write_back(self) -> None:
        if not self.path.exists():
            raise Failure(f"{self.path} does not exist; run `./dev build` first.")
        if self.is_dirty() or not git(self.path, "branch", "--show-current"):
            raise Failure(
                f"{self.path} has uncommitted edits or an unfinished rebase. "
                "Commit each edit to its patch first: see docs/development.md."
            )
        if self.state()["patches"] != _digest(self.patches):
            raise Failure(
                f"{self.patches} changed since it was applied, and writing "
                "would undo that. Run `./dev build` first."
            )
        with tempfile.TemporaryDirectory() as scratch:
            format_patches(self.path, Path(scratch), "--no-numbered")
            for patch in patch_files(self.patches):
                patch.unlink()
            for patch in patch_files(Path(scratch)):
                shutil.copy(patch, self.patches)
        self.remember(self.head(), _digest(self.patches))
        say(f"Wrote {len(patch_files(self.patches))} patches to {self.patches}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["prepare", "apply", "write-back"])
    parser.add_argument("tree", type=Path)
    parser.add_argument("--source", default="", help="LLVM tarball or tree")
    parser.add_argument("--patches", type=Path, default=PATCHES)
    options = parser.parse_args()
    tree = Tree(options.tree.resolve(), options.patches.resolve())
    tree.check_base()
    if options.action == "write-back":
        tree.write_back()
        return
    source = Path(options.source).resolve() if options.source else None
    if source and (options.action == "prepare" or not tree.path.exists()):
        llvm_source.check(source)
    if not tree.path.exists():
        tree.create(source)
    tree.apply()
    tree.link_sources()


if __name__ == "__main__":
    run_main(main)
