# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Run one of LLVM's own lit suites in a configuration of ours."""

from shell_format import ShellFormat


def load(config, lit_config, site_file, source_root):
    lit_config.load_config(config, f"{config.real_build}/runtimes/{site_file}")
    config.name = config.suite
    config.test_source_root = f"{config.build}/llvm-src/{source_root}"
    config.test_exec_root = f"{config.build}/test/{config.suite}"
    config.test_format = ShellFormat()
    config.environment.update(config.settings)

    # Every configuration runs the same programs, so they are compiled once.
    def adapt(name, value):
        if name in ("%clang", "%clangxx", "%clangXX"):
            return f"{config.project}/test/Inputs/compile-once {value}"
        return value.replace(config.real_build, config.build)

    config.substitutions = [(n, adapt(n, v)) for n, v in config.substitutions]
