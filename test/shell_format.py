# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""lit's shell tests, in the forms that our suites need."""

import json
import re
import resource
import tempfile
from pathlib import Path
from unittest import mock

import lit.formats
import lit.Test
import lit.TestRunner

import strict_shell


def get_cpu_seconds_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class ShellFormat(lit.formats.ShTest):
    """It works in a checkout whose path has a space, and notes each test's cost."""

    def execute(self, test, lit_config):
        # lit resolves the links that we gave as roots, and quotes no path.
        suite = test.suite
        if " " in suite.source_root + suite.exec_root:
            suite.source_root = suite.config.test_source_root
            suite.exec_root = suite.config.test_exec_root
        before = get_cpu_seconds_of_children()
        result = super().execute(test, lit_config)
        cost = get_cpu_seconds_of_children() - before
        result.addMetric("cpu_seconds", lit.Test.RealMetricValue(cost))
        return result


class StrictFormat(ShellFormat):
    """Any command that fails ends the test, even in a loop or before a `;`."""

    # This is a pattern for the paths of the tests that are in the suite.
    only = ""

    def getTestsInDirectory(self, *arguments):
        for test in super().getTestsInDirectory(*arguments):
            if re.match(self.only, "/".join(test.path_in_suite)):
                yield test

    def execute(self, test, lit_config):
        run_script = lit.TestRunner.executeScript

        def run_strictly(test, lit_config, base, commands, folder):
            marked = [re.fullmatch(lit.TestRunner.kPdbgRegex, c) for c in commands]
            lines = [match.groups() for match in marked]
            if problem := strict_shell.find_hidden_failure(lines):
                return "", problem, 1, None
            script = strict_shell.make_script(lines)
            return run_script(test, lit_config, base, [script], folder)

        # A worker runs one test at a time.
        with mock.patch.object(lit.TestRunner, "executeScript", run_strictly):
            return super().execute(test, lit_config)


class CheckedFormat(ShellFormat):
    """A test also fails if a program goes unchecked, or gets a finding.

    `allowed` has the tests that may get a "lead", and those that may get a "possible"
    finding too.
    """

    def __init__(self, allowed):
        super().__init__()
        self.levels = {name: level for level in allowed for name in allowed[level]}

    def execute(self, test, lit_config):
        with tempfile.TemporaryDirectory() as census:
            test.config.environment["OMP_SYNC_CENSUS"] = census
            result = super().execute(test, lit_config)
            processes = [
                [json.loads(line) for line in file.read_text().splitlines()]
                for file in Path(census).iterdir()
            ]
        runs_a_program = re.search(
            r"%libomptarget-\S*run\S*-generic", Path(test.getSourcePath()).read_text()
        )
        if result.code is lit.Test.PASS:
            level = self.levels.get("/".join(test.path_in_suite))
            if problem := find_fault_of_check(processes, runs_a_program, level):
                return lit.Test.Result(lit.Test.FAIL, problem)
        return result


class CuredFormat(ShellFormat):
    """The tests in `changed` must fail, and not by a crash."""

    def __init__(self, changed):
        super().__init__()
        self.changed = changed

    def execute(self, test, lit_config):
        result = super().execute(test, lit_config)
        if "/".join(test.path_in_suite) not in self.changed:
            return result
        if result.code is lit.Test.PASS:
            return lit.Test.Result(lit.Test.FAIL, "it is listed as changed, and passes")
        has_crashed = re.search(r"SIG(SEGV|BUS)|exit status: -(7|11)", result.output)
        if result.code is lit.Test.FAIL and not has_crashed:
            return lit.Test.Result(lit.Test.PASS)
        return result


def find_fault_of_check(processes, runs_a_program, allowed_level):
    if runs_a_program and not processes:
        return "no process of this test was checked"
    for records in processes:
        events = {record["event"] for record in records}
        if "coverage" not in events or "unchecked" in events:
            return f"a process was not checked: {records}"
        # A later record of a finding replaces an earlier.
        findings = {r["summary"]: r for r in records if r["event"] == "finding"}
        for record in findings.values():
            is_allowed = allowed_level and record.get("lead") or (
                allowed_level == "possible" and not record["certain"])
            if record["count"] and not is_allowed:
                return record["text"]
    return None
