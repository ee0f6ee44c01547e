"""One reduction, from the input's test to the last line of its report."""

from __future__ import annotations

from typing import NamedTuple

from spvopt.driver.files import write_file
from spvopt.errors import Error, InternalError
from spvopt.reduce.candidates import Candidate, InvalidCandidateError
from spvopt.reduce.draft import Limits
from spvopt.reduce.judges import Judge, Miscompilation
from spvopt.reduce.progress import Progress
from spvopt.reduce.runner import Runner, StepLimitReachedError
from spvopt.reduce.search import Search


class Settings(NamedTuple):
    output: str
    jobs: int = 1
    timeout: float | None = None
    step_limit: int | None = None
    temp_file_prefix: str | None = None
    fail_on_validation_error: bool = False


class Reduction:
    def __init__(
        self, start: Candidate, limits: Limits, judge: Judge, settings: Settings, progress: Progress
    ) -> None:
        self.best = start
        self.limits = limits
        self.settings = settings
        self.progress = progress
        self.runner = Runner(
            judge,
            settings.jobs,
            settings.timeout,
            settings.step_limit,
            settings.temp_file_prefix,
            self._show,
        )
        self._last_help = ""
        self._faulty: set[str] = set()

    def run(self) -> None:
        answer = self.runner.test_input(self.best.binary)
        if not answer.interesting:
            raise Error(f"the input is not interesting: {answer.reason}")
        write_file(self.settings.output, self.best.binary)
        self.progress.say(f"input: {self.best.size}")
        if isinstance(self.runner.judge, Miscompilation):
            self.progress.say(f"the optimizer goes wrong: {answer.reason}")
        ending = "stopped"
        try:
            Search(self.best, self.limits, self.runner, self._improved, self._faulted).run()
            ending = "done"
        except StepLimitReachedError:
            ending = "reached the step limit"
        finally:
            self.runner.close()
            self._conclude(ending)

    def _improved(self, candidate: Candidate, reduction: str) -> None:
        write_file(self.settings.output, candidate.binary)
        self.best, self._last_help = candidate, reduction
        self._show()

    def _faulted(self, reduction: str, fault: Exception) -> None:
        if isinstance(fault, InvalidCandidateError):
            problem = f"the reduction '{reduction}' made an invalid module"
            if self.settings.fail_on_validation_error:
                raise InternalError(f"{problem}, {self.runner.write(fault.binary)}: {fault}")
        else:
            problem = f"the reduction '{reduction}' failed"
        if reduction not in self._faulty:
            self._faulty.add(reduction)
            self.progress.say(f"spvopt: warning: {problem}; going on without that step: {fault}")

    def _show(self) -> None:
        self.progress.show(self.best.size, self.runner.runs, self._last_help)

    def _conclude(self, ending: str) -> None:
        runs, timeouts = self.runner.runs, self.runner.timeouts
        tally = f"{runs:,} test run{'s' * (runs != 1)}"
        tally += f", of which {timeouts:,} timed out" if timeouts else ""
        self.progress.say(f"{ending} after {tally}\n{self.settings.output}: {self.best.size}")
