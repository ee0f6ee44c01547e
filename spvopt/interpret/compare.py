"""Running two modules on the same inputs, to find one on which they differ."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Final

from spvopt.binary.reader import module_of, read_stream
from spvopt.errors import Error
from spvopt.interpret.code import code_of
from spvopt.interpret.evidence import Evidence
from spvopt.interpret.given import Given, as_assignments, parse_given
from spvopt.interpret.goals import COVERAGE, VARIETY
from spvopt.interpret.inputs import Inputs
from spvopt.interpret.program import Program
from spvopt.interpret.search import Attempt, Search
from spvopt.interpret.state import STEP_LIMIT
from spvopt.interpret.stops import CannotRunError, StepLimitError, UnsuitableInputsError
from spvopt.interpret.trial import DoubtError, Outcome, Referee, Side
from spvopt.validation.options import ValidatorOptions
from spvopt.validation.validator import validate

# The values are the exit status of `spvopt verify`.
SAME: Final = 0
DIFFERENT: Final = 1
NO_VERDICT: Final = 2

DEFAULT_RUNS: Final = 32
DEFAULT_COVERAGE: Final = 0.9
_MOST_RUNS: Final = 256
_SEARCH_LENGTH: Final = 1000  # a search starts at each multiple of this seed
_STEP_BUDGET: Final = 1_500_000  # without a number of runs, none starts after this many steps
_SMALL: Final = 500_000  # steps, below which more runs cost next to nothing
_THIN_BUDGET: Final = 6_000_000  # unless the evidence is thin
_FRUITLESS_ATTEMPTS: Final = 64


@dataclass(frozen=True)
class Verdict:
    status: int
    message: str
    seed: int | None = None  # of the run that shows the difference
    runs: int = 0  # that were compared
    reached: float = 0.0  # the share that was exercised of the code that feeds the outputs
    # The entry point and the inputs that show the difference.
    witness: tuple[str, Attempt] | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class _Settings:
    runs: int | None
    seed: int
    strict_float: bool
    fast_math: bool
    specialize: bool
    step_limit: int
    coverage: float
    given: Given


def load_program(binary: bytes) -> Program:
    """Validated as leniently as any flag allows: the interpreter relies on types, not layouts."""
    rules = ValidatorOptions()
    rules.before_hlsl_legalization = rules.relax_logical_pointer = True
    rules.relax_struct_store = rules.skip_block_layout = True
    stream = read_stream(binary)
    rules.max_id_bound = max(rules.max_id_bound, stream.bound)
    module = module_of(stream, binary)
    validate(stream, module, rules)
    return Program(module)


def compare(
    a: bytes,
    b: bytes,
    runs: int | None = None,
    seed: int = 0,
    strict_float: bool = False,
    specialize: bool = True,
    step_limit: int = STEP_LIMIT,
    names: tuple[str, str] = ("A", "B"),
    *,
    fast_math: bool = False,
    given: Given | Sequence[str] = (),
    coverage: float = DEFAULT_COVERAGE,
    witness: tuple[str, Attempt] | None = None,
) -> Verdict:
    """Whether the binary `b` does what `a` does, wherever `a` is defined.

    A module that is invalid or cannot run gives NO_VERDICT, not an exception. So does agreement
    on less than `coverage` of the code that feeds the outputs; to reach that, there may be more
    than `runs` runs. Without `specialize`, specialization constants keep their defaults. `given`
    has inputs as NAME=VALUE, and a bad one raises UsageError. With the `witness` of an earlier
    verdict, only its inputs are tried.
    """
    programs = []
    for name, binary in zip(names, (a, b), strict=True):
        try:
            programs.append(load_program(binary))
        except Error as error:
            return Verdict(NO_VERDICT, f"{name}: {error}")
    first, second = programs
    given = given if isinstance(given, Given) else parse_given(first, given)
    settings = _Settings(
        runs, seed, strict_float, fast_math, specialize, step_limit, coverage, given
    )
    counterparts = {entry.label: entry for entry in second.entries}
    verdicts = []
    for entry in first.entries:
        if witness is not None and witness[0] != entry.label:
            continue
        if entry.label not in counterparts:
            verdicts.append(Verdict(NO_VERDICT, f"{names[1]} has no {entry.label}"))
            continue
        sides = Side(names[0], first, entry), Side(names[1], second, counterparts[entry.label])
        try:
            comparison = _Comparison(*sides, settings)
            verdict = comparison.search() if witness is None else comparison.repeat(witness[1])
        except CannotRunError as error:
            verdict = Verdict(NO_VERDICT, str(error))
        if len(first.entries) > 1:
            verdict = replace(verdict, message=f"{entry.label}: {verdict.message}")
        if verdict.status == DIFFERENT:
            return verdict
        verdicts.append(verdict)
    failed = [verdict for verdict in verdicts if verdict.status == NO_VERDICT]
    if failed:
        return failed[0]
    return Verdict(
        SAME,
        "\n".join(verdict.message for verdict in verdicts),
        runs=min(verdict.runs for verdict in verdicts),
        reached=min(verdict.reached for verdict in verdicts),
    )


class _Comparison:
    """Of one entry point."""

    def __init__(self, first: Side, second: Side, settings: _Settings) -> None:
        self.first, self.second, self.settings = first, second, settings
        for side in (first, second):
            try:
                code_of(side.entry)
            except CannotRunError as error:
                raise CannotRunError(f"{side.name}: {error}") from None
        self.referee = Referee(
            first, second, settings.strict_float, settings.fast_math, settings.step_limit
        )
        self.numbers = first.program.numbers()
        self.payloads: set[Hashable] = set()
        self.evidence = [Evidence(side.entry, self._draw(0)) for side in (first, second)]
        self.payloads = self.evidence[0].flow.payloads()
        self.runs = 0
        self.values = 0  # defined ones that were compared
        self.obstacle = ""  # what stopped the first run that failed
        self.doubt = ""  # a reason why agreement elsewhere is not enough

    def _draw(self, seed: int) -> Inputs:
        inputs = Inputs(seed, *self.numbers, self.referee.is_strict)
        inputs.bounded = self.first.entry.measures_buffers or self.second.entry.measures_buffers
        inputs.payloads = self.payloads
        if not self.settings.specialize:
            inputs.spec_constants = {}
        self.settings.given.apply(inputs)
        return inputs

    def repeat(self, attempt: Attempt) -> Verdict:
        try:
            outcome = self.referee.judge(attempt.inputs, self.settings.step_limit, attempt.is_whole)
        except UnsuitableInputsError as error:
            return Verdict(NO_VERDICT, str(error))
        if outcome.mismatch is None:
            return Verdict(SAME, "no difference in 1 run", runs=1)
        return self._difference(outcome, attempt, self.settings.seed)

    def search(self) -> Verdict:
        """The runs ahead of the first seed only steer, so that any seed can be repeated alone."""
        settings = self.settings
        start = settings.seed - settings.seed % _SEARCH_LENGTH
        search = Search(self._draw, self.evidence, start, settings.step_limit)
        endless, progress, last_news = 0, 0, settings.seed
        for seed in itertools.count(start):
            attempt, counts = search.next(), seed >= settings.seed
            try:
                outcome = self.referee.judge(attempt.inputs, search.limit, attempt.is_whole)
            except UnsuitableInputsError as error:
                self.obstacle = self.obstacle or str(error)
                if isinstance(error, DoubtError) and counts:
                    self.doubt = f"with seed {seed}, {error}"
                endless += type(error) is StepLimitError and search.limit == settings.step_limit
                search.note_failure(attempt, self.first.last, error)
            else:
                self.runs += counts
                if outcome.mismatch is None:
                    self.values += outcome.values * counts
                    search.note_agreement(attempt, outcome.runs)
                elif counts:
                    return self._difference(outcome, attempt, seed)
            if (
                news := sum(len(each.exercised) + len(each.reached) for each in self.evidence)
            ) > progress:
                progress, last_news = news, max(seed, last_news)
            is_stuck = seed - last_news >= _FRUITLESS_ATTEMPTS and not search.has_goals(COVERAGE)
            is_endless = not self.runs and endless * settings.step_limit >= 2 * STEP_LIMIT
            if counts and (is_endless or self._is_done(search, seed - settings.seed, is_stuck)):
                break
        return self._conclusion()

    def _share(self) -> float:
        return min(evidence.share() for evidence in self.evidence)

    def _is_thin(self) -> bool:
        least = self.settings.coverage
        return self._share() < least or (least > 0 and bool(self.evidence[0].untested_output()))

    def _is_done(self, search: Search, attempts: int, is_stuck: bool) -> bool:
        wanted = self.settings.runs
        # Weighing the evidence of a run takes about as long as one pass through the code.
        upkeep = self.runs * sum(len(evidence.flow.sources) for evidence in self.evidence)
        steps = self.first.steps + self.second.steps + upkeep
        budget = 2 * _STEP_BUDGET if self.doubt else max(_THIN_BUDGET, 3 * self.settings.step_limit)
        is_spent = steps > budget
        if attempts >= max(_SEARCH_LENGTH, 4 * (wanted or 0)):
            return True
        if self.runs < (wanted or DEFAULT_RUNS) and (wanted or steps < _STEP_BUDGET):
            return (is_stuck or is_spent) and self.runs <= attempts // 16
        if not wanted and steps < _STEP_BUDGET and self.runs < _MOST_RUNS:
            worthwhile = 3 * DEFAULT_RUNS + len(self.evidence[1].feeding) // 2
            if search.has_goals(VARIETY) or (steps < _SMALL and self.runs < worthwhile):
                return False
        return is_stuck or is_spent or bool(self.runs and not self.doubt and not self._is_thin())

    def _difference(self, outcome: Outcome, attempt: Attempt, seed: int) -> Verdict:
        assert outcome.mismatch is not None
        output, *values = outcome.mismatch
        lines = [f"{output} differs with seed {seed}"]
        lines += [
            f"{side.name}: {x}" for side, x in zip((self.first, self.second), values, strict=True)
        ]
        if outcome.runs and (assignments := as_assignments(outcome.runs[0])):
            lines.append(f"inputs: {' '.join(assignments)}")
        if outcome.runs and (run := outcome.runs[0]).is_sample:
            lines.append(
                f"{len(run.members)} of {run.group.count} invocations ran; "
                "drawn values stood in for what the rest write to workgroup memory"
            )
        witness = self.first.entry.label, attempt
        return Verdict(DIFFERENT, "\n  ".join(lines), seed, self.runs, self._share(), witness)

    def _conclusion(self) -> Verdict:
        if self.doubt or not self.runs:
            return Verdict(
                NO_VERDICT, self.doubt or f"{self.first.name} ran on no input: {self.obstacle}"
            )
        pairs = list(zip((self.first, self.second), self.evidence, strict=True))
        shares = ", ".join(f"{int(each.share() * 100)}% of {side.name}" for side, each in pairs)
        summary = f"{self.runs} run{'s' * (self.runs != 1)} and {self.values} defined values"
        side, weakest = min(pairs, key=lambda pair: pair[1].share())
        gaps = [f"{side.name}: {line}" for line in weakest.account()]
        if not self._is_thin():
            status, lead = SAME, f"no difference in {summary}; exercised: {shares}"
        else:
            status = NO_VERDICT
            lead = f"{summary} exercised too little of the code that feeds the outputs: {shares}"
            if self._share() >= self.settings.coverage:
                lead = f"{summary} showed nothing defined of {self.evidence[0].untested_output()}"
            gaps += [f"some runs stopped: {self.obstacle}"] if self.obstacle else []
        return Verdict(status, "\n  ".join([lead, *gaps]), None, self.runs, self._share())
