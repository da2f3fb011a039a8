# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""lit's shell tests, made to work in a checkout whose path has a space."""

import lit.formats


class ShellFormat(lit.formats.ShTest):
    def execute(self, test, lit_config):
        # lit resolves the links that we gave as roots, and quotes no path.
        suite = test.suite
        if " " in suite.source_root + suite.exec_root:
            suite.source_root = suite.config.test_source_root
            suite.exec_root = suite.config.test_exec_root
        return super().execute(test, lit_config)
