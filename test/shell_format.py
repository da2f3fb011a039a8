# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""lit's shell tests, made to work in a checkout whose path has a space."""

import tempfile
from pathlib import Path

import lit.formats
import lit.Test


class ShellFormat(lit.formats.ShTest):
    def execute(self, test, lit_config):
        # lit resolves the links that we gave as roots, and quotes no path.
        suite = test.suite
        if " " in suite.source_root + suite.exec_root:
            suite.source_root = suite.config.test_source_root
            suite.exec_root = suite.config.test_exec_root
        return super().execute(test, lit_config)


class CheckedFormat(ShellFormat):
    """A test also fails if one of its programs gets a certain finding."""

    def execute(self, test, lit_config):
        with tempfile.TemporaryDirectory() as census:
            # A worker runs one test at a time.
            test.config.environment["OMP_SYNC_CENSUS"] = census
            result = super().execute(test, lit_config)
            certain = [
                line for file in Path(census).iterdir()
                for line in file.read_text().splitlines()
                if '"event":"finding"' in line and '"certain":true' in line
            ]
        return lit.Test.Result(lit.Test.FAIL, certain[0]) if certain else result
