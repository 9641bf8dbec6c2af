"""Runs the cases of a file in another process, whose freed memory is overwritten, and reports each as a test.

One process serves a whole file. If a case crashes or hangs, that case fails and the next gets a new process.
"""

import ast
import contextlib
import multiprocessing
import os
import subprocess
import sys
import tempfile
from multiprocessing.connection import Connection

import pytest

from support import PLAIN_HEAP, POISONED_HEAP, ROOT

SECONDS_PER_CASE = 180
_WORST_FIRST = ("failed", "skipped", "passed")


def pytest_collect_file(file_path, parent):
    is_named = parent.session.isinitpath(file_path)  # Then pytest asks for the module itself.
    return None if is_named else pytest_pycollect_makemodule(file_path, parent)


def pytest_pycollect_makemodule(module_path, parent):
    return IsolatedModule.from_parent(parent, path=module_path) if module_path.match("cases_of_*.py") else None


class IsolatedModule(pytest.Module):
    """It is imported here too, for the names of its cases. One that imports tensorflow is only read: each of its
    functions is a case, with all its parameters. It gets a plain heap, since that import is slow on the other."""

    worker = None

    def collect(self):
        statements = ast.parse(self.path.read_bytes()).body
        self.has_tensorflow = "import tensorflow as tf" in map(ast.unparse, statements)
        if not self.has_tensorflow:
            yield from self._imported_cases()
            return
        for statement in statements:
            if isinstance(statement, ast.FunctionDef) and statement.name.startswith("test_"):
                case = Case.from_parent(self, name=statement.name)
                case.place = self.path, statement.lineno - 1, statement.name
                yield case

    def _imported_cases(self):
        for function in super().collect():
            assert isinstance(function, pytest.Function), "cases are plain functions"
            case = Case.from_parent(self, name=function.name)
            case.place = function.reportinfo()
            case.extra_keyword_matches.update(mark.name for mark in function.iter_markers())
            yield case

    def run(self, name):
        if self.worker is None or self.worker.has_ended():
            self.worker = Worker(self.path, PLAIN_HEAP if self.has_tensorflow else POISONED_HEAP)
        return self.worker.run(name)

    def teardown(self):
        worker, self.worker = self.worker, None
        if worker and not worker.has_ended():
            worker.finish()


class Case(pytest.Item):
    def runtest(self):
        outcome, text = self.parent.run(self.name)
        if outcome == "failed":
            pytest.fail(text, pytrace=False)
        if outcome == "skipped":
            pytest.skip(text)

    def reportinfo(self):
        return self.place


class Worker:
    def __init__(self, path, heap):
        self._line, theirs = multiprocessing.Pipe()
        self._output = tempfile.TemporaryFile("a+", errors="replace")  # noqa: SIM115
        variables = heap | {"TF_CPP_MIN_LOG_LEVEL": "2", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-Xfaulthandler", __file__, str(theirs.fileno()), path],
                env=os.environ | variables,
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno()],
            )

    def has_ended(self):
        return self._line.closed

    def run(self, name):
        self._output.truncate(0)
        with contextlib.suppress(EOFError, ConnectionError):
            self._line.send(name)
            if self._line.poll(SECONDS_PER_CASE):
                outcome, text = self._line.recv()
                return outcome, f"{text}\n{self._printed()}".rstrip() if outcome == "failed" else text
            self._process.kill()
            return "failed", f"It did not end in {SECONDS_PER_CASE} s.\n{self._end()[1]}"
        return "failed", "Its process ended with {}.\n{}".format(*self._end())

    def finish(self):
        code, printed = self._end()
        if code:
            pytest.fail(f"After its last case, the process ended with {code}.\n{printed}", pytrace=False)

    def _end(self):
        self._line.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(SECONDS_PER_CASE)
        self._process.kill()
        with self._output:
            return self._process.wait(), self._printed()

    def _printed(self):
        self._output.seek(0)
        return self._output.read()


class Server:
    """The worker's plugin, which runs each case that it is asked for."""

    def __init__(self, line):
        self._line, self._reports = line, []

    def pytest_runtestloop(self, session):
        while session.items:
            try:
                name = self._line.recv()
            except EOFError:
                break
            self._reports.clear()
            for item in session.items:
                if name in (item.name, item.originalname):
                    item.ihook.pytest_runtest_protocol(item=item, nextitem=item.parent)  # The module's fixtures stay.
            worst = min(self._reports, key=lambda report: _WORST_FIRST.index(report.outcome))
            self._line.send((worst.outcome, worst.longreprtext))
        session.testsfailed = 0  # They are reported. The exit code is left to tell of a crash on the way out.
        return True

    def pytest_runtest_logreport(self, report):
        self._reports.append(report)


if __name__ == "__main__":
    os.set_inheritable(int(sys.argv[1]), False)
    options = [
        "-qs",
        "--noconftest",
        "-pexample_fixture",
        "-pno:cacheprovider",
        f"--config-file={ROOT / 'pyproject.toml'}",
        sys.argv[2],
    ]
    sys.exit(pytest.main(options, [Server(Connection(int(sys.argv[1])))]))
