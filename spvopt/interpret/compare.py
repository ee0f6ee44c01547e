"""Running two modules on the same inputs, to find one on which they differ."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Final

from spvopt.binary.reader import module_of, read_stream
from spvopt.errors import Error
from spvopt.evaluate.values import UNDEFINED
from spvopt.interpret.difference import (
    Mismatch,
    agree,
    event_mismatch,
    explains,
    setup_mismatch,
    written_places,
)
from spvopt.interpret.inputs import SIGNED_FLOATS, Inputs
from spvopt.interpret.machine import execute
from spvopt.interpret.program import Entry, Program
from spvopt.interpret.state import STEP_LIMIT, Conduct, Execution
from spvopt.interpret.stops import (
    CannotRunError,
    StepLimitError,
    UndefinedBehaviourError,
    UnsuitableInputsError,
)
from spvopt.validation.options import ValidatorOptions
from spvopt.validation.validator import validate

# The values are the exit status of `spvopt verify`.
SAME: Final = 0
DIFFERENT: Final = 1
NO_VERDICT: Final = 2

DEFAULT_RUNS: Final = 32
_TELLING_RUNS: Final = 8
_MOST_RUNS: Final = 256
_STEP_BUDGET: Final = 1_000_000  # without a number of runs, none starts after this many steps
_ATTEMPTS_PER_RUN: Final = 4
_ENDLESS_RUNS: Final = 2  # with no run to show for them, that many are enough
_FRUITLESS_ATTEMPTS: Final = 128
_VARIANTS: Final = 8


@dataclass(frozen=True)
class Verdict:
    status: int
    message: str
    seed: int | None = None  # of the run that shows the difference
    runs: int = 0  # that were compared
    reached: float = 0.0  # the share of the first module's blocks


@dataclass(frozen=True)
class _Settings:
    runs: int | None
    seed: int
    strict_float: bool
    specialize: bool
    step_limit: int
    names: tuple[str, str]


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
) -> Verdict:
    """Whether the binary `b` does what `a` does, wherever `a` is defined.

    A module that is invalid or cannot run gives NO_VERDICT, not an exception. Without `specialize`,
    specialization constants keep their defaults.
    """
    programs = []
    for name, binary in zip(names, (a, b), strict=True):
        try:
            programs.append(load_program(binary))
        except Error as error:
            return Verdict(NO_VERDICT, f"{name}: {error}")
    settings = _Settings(runs, seed, strict_float, specialize, step_limit, names)
    first, second = programs
    counterparts = {entry.label: entry for entry in second.entries}
    verdicts = []
    for entry in first.entries:
        if entry.label not in counterparts:
            verdicts.append(Verdict(NO_VERDICT, f"{names[1]} has no {entry.label}"))
            continue
        verdict = _Comparison(first, entry, second, counterparts[entry.label], settings).verdict()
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


class _Side:
    """One module's entry point."""

    def __init__(self, name: str, program: Program, entry: Entry, conduct: Conduct) -> None:
        self.name = name
        self.program = program
        self.entry = entry
        self.conduct = conduct
        self.steps = 0

    def run(self, inputs: Inputs, conduct: Conduct) -> Execution:
        try:
            execution = Execution(self.program, self.entry, inputs, conduct)
            try:
                execute(execution)
            finally:
                self.steps += execution.steps + len(execution.constants)
        except CannotRunError as error:
            raise CannotRunError(f"{self.name}: {error}") from None
        return execution

    def variant(self, inputs: Inputs, conduct: Conduct) -> Execution | None:
        try:
            return self.run(inputs, conduct)
        except UnsuitableInputsError:
            return None

    def reached(self) -> float:
        blocks = [block for block in self.entry.blocks if block.reachable or block.index < 0]
        return sum(block in self.program.reached for block in blocks) / len(blocks)


class _Comparison:
    """Of one entry point."""

    def __init__(
        self, first: Program, entry: Entry, second: Program, other: Entry, settings: _Settings
    ) -> None:
        self.settings = settings
        self.numbers = first.numbers()
        self.bounded = entry.measures_buffers or other.measures_buffers
        self.has_subgroups = entry.has_subgroups or other.has_subgroups
        conduct = Conduct(settings.step_limit, cooperating=entry.cooperates or other.cooperates)
        reference = replace(conduct, finite_math=not settings.strict_float)
        self.first = _Side(settings.names[0], first, entry, reference)
        # Hoisting a branch out of a loop may make it see a value that the original never tested.
        self.second = _Side(
            settings.names[1], second, other, replace(conduct, guesses_branches=True)
        )
        self.longest = 0  # the steps of the first module's longest run so far
        self.values = 0  # defined ones that were compared
        self.events = 0
        self.telling = 0  # runs in which the first module wrote mostly defined values
        self.doubt = ""  # a reason why agreement elsewhere is not enough

    def verdict(self) -> Verdict:
        try:
            return self._search()
        except CannotRunError as error:
            return Verdict(NO_VERDICT, str(error))

    def _search(self) -> Verdict:
        settings, name = self.settings, self.first.name
        wanted = settings.runs or _MOST_RUNS
        runs = endless = 0
        obstacle = ""
        for seed in range(settings.seed, settings.seed + max(wanted * _ATTEMPTS_PER_RUN, 16)):
            inputs = self._inputs(seed)
            if endless and not runs and inputs.style > SIGNED_FLOATS:
                continue
            try:
                mismatch = self._compare_on(inputs)
            except UnsuitableInputsError as error:
                if runs and settings.runs is None and self._is_enough(runs):
                    break
                endless += isinstance(error, StepLimitError)
                obstacle = obstacle or str(error)
                if not runs and seed - settings.seed >= _FRUITLESS_ATTEMPTS:
                    break
                if endless >= _ENDLESS_RUNS and (self.doubt or not runs):
                    break
                continue
            runs += 1
            if mismatch is not None:
                lines = [f"{name}: {mismatch.first}", f"{self.second.name}: {mismatch.second}"]
                message = "\n  ".join([f"{mismatch.output} differs with seed {seed}", *lines])
                return Verdict(DIFFERENT, message, seed, runs, self.first.reached())
            if runs == wanted or (settings.runs is None and self._is_enough(runs)):
                break
        if self.doubt or not runs:
            return Verdict(NO_VERDICT, self.doubt or f"{name} ran on no input: {obstacle}")
        if obstacle and not (self.values or self.events):
            return Verdict(NO_VERDICT, f"{name} had no defined effect on any input: {obstacle}")
        shares = [
            f"{int(side.reached() * 100)}% of {side.name}" for side in (self.first, self.second)
        ]
        message = (
            f"no difference in {runs} run{'s' * (runs != 1)} and {self.values} defined values; "
            f"blocks reached: {', '.join(shares)}"
        )
        return Verdict(SAME, message, None, runs, self.first.reached())

    def _is_enough(self, runs: int) -> bool:
        """There are more runs while few say much, or if the module is small and not all reached."""
        if runs < DEFAULT_RUNS or self.telling < _TELLING_RUNS:
            return self.first.steps > _STEP_BUDGET
        return self.first.steps > _STEP_BUDGET // 20 or self.first.reached() == 1.0

    def _inputs(self, seed: int) -> Inputs:
        inputs = Inputs(seed, *self.numbers, self.settings.strict_float)
        inputs.bounded = self.bounded
        if not self.settings.specialize:
            inputs.spec_constants = {}
        return inputs

    def _compare_on(self, inputs: Inputs) -> Mismatch | None:
        limit = self.settings.step_limit
        if self.longest:  # an input that makes a loop run on is not worth the whole limit
            limit = min(limit, 20 * self.longest + 20_000)
        first = self.first.run(inputs, replace(self.first.conduct, step_limit=limit))
        self.longest = max(self.longest, first.steps)
        limit = 20 * first.steps + self.settings.step_limit // 10
        try:
            second = self.second.run(inputs, replace(self.second.conduct, step_limit=limit))
        except UnsuitableInputsError as error:
            self._check_stable(first, None)
            if isinstance(error, UndefinedBehaviourError):
                return Mismatch("the behaviour", "defined", f"undefined, since {error}")
            self.doubt = f"{self.second.name} fails with seed {inputs.seed}: {error}"
            raise
        mismatch = setup_mismatch(first, second)
        if mismatch is None and (mismatch := event_mismatch(first, second)):
            self._check_stable(first, second)
        return mismatch or self._value_mismatch(first, second)

    def _variants(
        self, first: Execution, second: Execution | None
    ) -> Iterator[tuple[Execution, Execution | None]]:
        """Each run beside the same with other roundings, or with invocations in another order.

        The order matters only with subgroup operations, at which invocations wait for each other:
        removing an unused one changes who comes first.
        """
        strict = self.settings.strict_float
        pending = [(self.first, first), *([(self.second, second)] if second else [])]
        for number in range(int(self.has_subgroups) if strict else _VARIANTS):
            nudges, backwards = None if strict else number, self.has_subgroups and number == 0
            for side, run in pending.copy():
                limit = 2 * run.steps + 1000
                conduct = replace(run.conduct, step_limit=limit, nudges=nudges, backwards=backwards)
                variant = side.variant(run.inputs, conduct)
                yield run, variant
                if variant and variant.nudger and not variant.nudger.has_changed:
                    pending.remove((side, run))

    def _check_stable(self, first: Execution, second: Execution | None) -> None:
        for run, variant in self._variants(first, second):
            if variant is None or variant.events != run.events:
                raise UnsuitableInputsError("its path depends on rounding")

    def _value_mismatch(self, first: Execution, second: Execution) -> Mismatch | None:
        suspects = []
        defined = undefined = 0
        for place in written_places(first, second):
            one, other = place.bits_in(first), place.bits_in(second)
            defined += one != UNDEFINED
            undefined += one == UNDEFINED
            if not agree(place.scalar, one, other, self.settings.strict_float):
                suspects.append((place, one, other))
        self.values += defined
        self.events += sum(map(len, first.events.values()))
        self.telling += defined > undefined
        variants = self._variants(first, second)
        while suspects:
            run, variant = next(variants, (None, None))
            if run is None:
                return suspects[0][0].mismatch(first, second)
            if variant is None:
                raise UnsuitableInputsError("its path depends on rounding")
            suspects = [
                (place, one, other)
                for place, one, other in suspects
                if not explains(place, one, other, place.bits_in(run), place.bits_in(variant))
            ]
        return None
