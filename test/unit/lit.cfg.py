# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The GoogleTest programs, one for each set of sanitizers."""

import lit.formats

config.name = config.suite
config.test_source_root = config.test_exec_root = f"{config.build}/test/unit"
config.test_format = lit.formats.GoogleTest("bin", "Tests")
config.environment["UBSAN_OPTIONS"] = "print_stacktrace=1"
config.environment["TSAN_OPTIONS"] = "halt_on_error=1"
