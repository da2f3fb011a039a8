# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Run the lit suites, and close with a count for each and for all."""

import collections
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path


def describe(codes):
    passed = codes["PASS"] + codes["XFAIL"]
    skipped = codes["UNSUPPORTED"] + codes["SKIPPED"]
    failed = sum(codes.values()) - passed - skipped
    return f"{passed} passed, {failed} failed, {skipped} skipped"


def main():
    lit, build, *suites = sys.argv[1:]
    results = Path(build) / "test" / "results.json"
    results.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory(prefix="omp-sync-") as links:
        os.symlink(Path(__file__).resolve().parents[1], f"{links}/source")
        os.symlink(build, f"{links}/build")
        programs = Path(links, "programs")
        programs.mkdir()
        (programs / "start").touch()
        status = subprocess.call(
            [sys.executable, "-B", lit, "-sv", "--no-progress-bar", "--order=lexical",
             # Many tests mostly sleep.
             f"--workers={len(os.sched_getaffinity(0)) + 1}",
             "--output", results, *suites],
            env={**os.environ, "OMP_SYNC_TEST_LINKS": links, "COMPILED_ONCE": programs},
        )
    if not results.exists():
        return status or 1
    by_suite = collections.defaultdict(collections.Counter)
    for test in json.loads(results.read_text())["tests"]:
        if test["code"] != "EXCLUDED":
            by_suite[test["name"].split(" :: ")[0]][test["code"]] += 1
    for suite, codes in sorted(by_suite.items()):
        print(f"  {suite:28} ({describe(codes)})")
    print(describe(sum(by_suite.values(), collections.Counter())))
    return status


if __name__ == "__main__":
    sys.exit(main())
