"""The two kinds of interestingness test. Each may be sent to another process to run."""

from __future__ import annotations

import errno
import os
import shlex
import signal
import subprocess
import tempfile
from contextlib import suppress
from typing import Final, NamedTuple, Protocol

from spvopt.driver.files import read_file
from spvopt.errors import Error
from spvopt.interpret.compare import DIFFERENT, NO_VERDICT, compare
from spvopt.interpret.state import STEP_LIMIT
from spvopt.validation.options import ValidatorOptions
from spvopt.validation.validator import validate_binary

_SHOWN_OUTPUT: Final = 2000  # bytes
_OWN_CRASH: Final = "spvopt: internal error"
_FEW_RUNS: Final = 8
_FIRST_STEP_LIMIT: Final = 4000

CRASH: Final = "it crashes"
INVALID: Final = "its output is invalid"
WRONG: Final = "its output computes something else"


class Answer(NamedTuple):
    interesting: bool
    reason: str
    timed_out: bool = False


class Judge(Protocol):
    def test(self, path: str, timeout: float | None) -> Answer:
        """The first call is for the input, in this process, so the judge may learn from it."""


class Script:
    """A command that exits with 0 for an interesting module."""

    def __init__(self, command: list[str]) -> None:
        self.command = command

    def test(self, path: str, timeout: float | None) -> Answer:
        status, report = _run([*self.command, path], timeout)
        return Answer(status == 0, report, status is None)


class Miscompilation:
    """An optimizer goes wrong, in the way in which it does on the input."""

    def __init__(self, command: list[str], rules: ValidatorOptions) -> None:
        self.command = command
        self.rules = rules
        self.symptom = ""
        self.runs: int | None = None
        self.step_limit = STEP_LIMIT

    def test(self, path: str, timeout: float | None) -> Answer:
        with tempfile.TemporaryDirectory(prefix="spvopt-") as folder:
            result = os.path.join(folder, "optimized.spv")
            status, report = _run([*self.command, path, "-o", result], timeout)
            if status is not None and (status < 0 or (status and _OWN_CRASH in report)):
                return self._shows(CRASH, report)
            if status != 0:
                return Answer(False, report, status is None)
            if not os.path.exists(result):
                return Answer(False, f"{self.command[0]} did not write the file named after -o")
            optimized = read_file(result)
        try:
            validate_binary(optimized, self.rules)
        except Error as error:
            return self._shows(INVALID, str(error))
        if self.symptom not in ("", WRONG):
            return Answer(False, "its output is valid")
        return self._verify(read_file(path), optimized)

    def _verify(self, original: bytes, optimized: bytes) -> Answer:
        names = ("the input", "the output")
        verdict = compare(
            original, optimized, self.runs, step_limit=self.step_limit, names=names, coverage=0
        )
        if verdict.status != DIFFERENT:
            lead = "no verdict" if verdict.status == NO_VERDICT else "its output is right"
            return Answer(False, f"{lead}: {verdict.message}")
        if not self.symptom:
            self._economize(original, optimized, verdict.runs)
        return self._shows(WRONG, verdict.message)

    def _economize(self, original: bytes, optimized: bytes, runs: int) -> None:
        """Most candidates are right and some never end, so look no harder than the input needs."""
        self.runs = _FEW_RUNS if runs <= _FEW_RUNS else None
        limit = _FIRST_STEP_LIMIT
        while limit < STEP_LIMIT:
            verdict = compare(original, optimized, self.runs, step_limit=limit, coverage=0)
            if verdict.status == DIFFERENT:
                self.step_limit = limit
                return
            limit *= 4
        self.runs = None

    def _shows(self, symptom: str, detail: str) -> Answer:
        self.symptom = self.symptom or symptom
        return Answer(symptom == self.symptom, f"{symptom}: {detail}")


def _run(command: list[str], timeout: float | None) -> tuple[int | None, str]:
    """The exit status, or None after a timeout; and an account of the run."""
    with tempfile.TemporaryFile() as output:
        process = _start(command, output.fileno())
        try:
            status = process.wait(timeout)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            if process.returncode is None:
                _kill(process)
        output.seek(max(output.seek(0, os.SEEK_END) - _SHOWN_OUTPUT, 0))
        text = output.read().decode(errors="replace").rstrip()
    if status is None:
        ending = f"did not end within {timeout:g} s"
    else:
        ending = f"died of signal {-status}" if status < 0 else f"exited with status {status}"
    return status, f"`{shlex.join(command)}` {ending}" + (f":\n{text}" if text else "")


def _start(command: list[str], output: int) -> subprocess.Popen[bytes]:
    try:
        # In a session of its own, so that a timeout also ends whatever it has started.
        return subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
    except OSError as error:
        if error.errno == errno.ENOEXEC and os.name == "posix":  # as a shell does without a #! line
            return _start(["/bin/sh", *command], output)
        raise Error(f"cannot run {command[0]}: {_why_not(command[0], error)}") from None


def _why_not(program: str, error: OSError) -> str:
    if not os.path.isfile(program):
        return error.strerror or str(error)
    if not os.path.dirname(program):
        return f"it is not on the PATH; write ./{program}"
    if error.errno == errno.EACCES:
        return "it is not executable; see chmod +x"
    if error.errno == errno.ENOENT:
        return "the program on its #! line is missing, or the script has CRLF line ends"
    return error.strerror or str(error)


def _kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        if os.name == "posix":
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()
    process.wait()
