"""Two modules on one set of inputs: whether they differ by more than the first one's rounding."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Final, NamedTuple

from spvopt.interpret.difference import (
    Mismatch,
    Place,
    access_mismatch,
    agree,
    event_mismatch,
    explains,
    path_of,
    setup_mismatch,
    written_places,
)
from spvopt.interpret.inputs import Inputs
from spvopt.interpret.machine import execute
from spvopt.interpret.program import Entry, Program
from spvopt.interpret.rounding import PROBES, VARIANTS, Nudges
from spvopt.interpret.state import Conduct, Execution
from spvopt.interpret.stops import (
    CannotRunError,
    EndlessLoopError,
    EndlessWaitError,
    UndefinedBehaviourError,
    UnsuitableInputsError,
)

_SETUP: Final = 40  # what starting an invocation costs, in steps
_NUDGING: Final = 3  # how much slower a run with nudges is
_VARIANT_STEPS: Final = 300_000  # for the variants of a run that show nothing


def _patience(run: Execution) -> int:
    """How many variants are worth running in vain."""
    return 2 + _VARIANT_STEPS // run.steps


class Side:
    """One module's entry point."""

    def __init__(self, name: str, program: Program, entry: Entry) -> None:
        self.name = name
        self.program = program
        self.entry = entry
        self.steps = 0
        self.last: Execution | None = None  # its latest run, even if that did not end

    def run(self, inputs: Inputs, conduct: Conduct) -> Execution:
        self.last = None
        try:
            execution = self.last = Execution(self.program, self.entry, inputs, conduct)
            try:
                execute(execution)
            finally:
                self.steps += execution.steps * (_NUDGING if conduct.nudges else 1)
                self.steps += _SETUP * len(execution.members)
        except CannotRunError as error:
            raise CannotRunError(f"{self.name}: {error}") from None
        return execution


class DoubtError(UnsuitableInputsError):
    """The second module may be wrong on these inputs, but the runs cannot show it."""


class Outcome(NamedTuple):
    runs: list[Execution]  # of each module, as far as they ended
    mismatch: Mismatch | None
    values: int = 0  # defined ones that were compared


class Referee:
    def __init__(
        self, first: Side, second: Side, strict_float: bool, fast_math: bool, step_limit: int
    ) -> None:
        self._first, self._second = first, second
        self.is_strict = strict_float or first.entry.controls.is_strict
        self._step_limit = step_limit
        entries = first.entry, second.entry
        lanes = 4 if any(entry.meetings for entry in entries) else 1
        self._conduct = Conduct(
            cooperating=any(entry.cooperates for entry in entries),
            samples=True,
            lanes=64 if any(entry.has_subgroups for entry in entries) else lanes,
            fast_math=fast_math and not self.is_strict,
        )

    def judge(self, inputs: Inputs, limit: int, is_whole: bool) -> Outcome:
        """Raises UnsuitableInputsError if these inputs show nothing."""
        outcome = self._compare(inputs, self._step_limit if is_whole else limit, is_whole)
        sample, other = self._first.last, self._second.last
        if outcome.mismatch is None or sample is None or not sample.is_sample:
            return outcome
        # What stood in for the other invocations may be nothing that they would write.
        if sample.steps_of_whole_group() <= self._step_limit // 2:
            try:
                return self._compare(inputs, self._step_limit, is_whole=True)
            except UnsuitableInputsError as error:
                reason = f"with all of it, {error}"
        elif other is not None and sample.shared_sizes() == other.shared_sizes():
            return outcome
        else:
            reason = "all of it would pass the step limit"
        raise DoubtError(f"{outcome.mismatch.output} differs in a part of a workgroup; {reason}")

    def _compare(self, inputs: Inputs, limit: int, is_whole: bool) -> Outcome:
        conduct = replace(self._conduct, step_limit=limit, whole_group=is_whole)
        # Hoisting a branch out of a loop may make it see a value that the original never tested.
        lenient = replace(conduct, guesses_branches=True)
        try:
            first = self._first.run(inputs, replace(conduct, finite_math=not self.is_strict))
        except EndlessWaitError:
            self._second.run(inputs, lenient)
            return Outcome([], Mismatch("the behaviour", "waits for another invocation", "ends"))
        try:
            limit = 20 * first.steps + self._step_limit // 10
            second = self._second.run(inputs, replace(lenient, step_limit=limit))
        except UnsuitableInputsError as error:
            self._check_stable(first, reorders=not isinstance(error, EndlessLoopError))
            if isinstance(error, EndlessLoopError):
                return Outcome([first], Mismatch("the behaviour", "it ends", str(error)))
            if isinstance(error, UndefinedBehaviourError):
                found = Mismatch("the behaviour", "defined", f"undefined, since {error}")
                return Outcome([first], found)
            raise DoubtError(f"{self._second.name} fails: {error}") from None
        if mismatch := setup_mismatch(first, second):
            return Outcome([first, second], mismatch)
        places = [
            (each, each.bits_in(first), each.bits_in(second))
            for each in written_places(first, second)
        ]
        mismatch = event_mismatch(first, second)
        if mismatch is not None:
            self._check_stable(first)
        mismatch = mismatch or self._value_mismatch(places, first, second)
        if mismatch is None and (mismatch := access_mismatch(first, second)):
            self._check_stable(first)
        if mismatch is not None and second.watches_range and second.left_range:
            raise UnsuitableInputsError("--fast-math lets it overflow")
        return Outcome([first, second], mismatch, sum(one >= 0 for _, one, _ in places))

    def _variants(
        self, run: Execution, all_nudges: Sequence[Nudges], reorders: bool = True
    ) -> Iterator[tuple[Nudges, Execution | None]]:
        """The same run with its invocations in another order, and with other roundings.

        The order matters where invocations wait for each other: removing an unused subgroup
        operation changes who comes first.
        """
        conduct = replace(run.conduct, step_limit=2 * run.steps + 1000)
        if reorders and conduct.lanes > 1:
            yield Nudges(0), self._variant(run, replace(conduct, backwards=True))
        for nudges in () if self.is_strict else all_nudges:
            variant = self._variant(run, replace(conduct, nudges=nudges))
            yield nudges, variant
            if variant and variant.nudger and not variant.nudger.has_changed:
                return

    def _variant(self, run: Execution, conduct: Conduct) -> Execution | None:
        try:
            return self._first.run(run.inputs, conduct)
        except UnsuitableInputsError:
            return None
        finally:
            self._first.last = run

    def _check_stable(self, run: Execution, reorders: bool = True) -> None:
        for _, variant in self._variants(run, VARIANTS[: _patience(run)], reorders):
            if variant is None or path_of(variant) != path_of(run):
                raise UnsuitableInputsError("its path depends on rounding")

    def _value_mismatch(
        self, places: list[tuple[Place, int, int]], first: Execution, second: Execution
    ) -> Mismatch | None:
        suspects = [each for each in places if not agree(each[0].scalar, *each[1:], self.is_strict)]
        patience = _patience(first) + (first.conduct.lanes > 1)
        for nudges, variant in self._variants(first, VARIANTS) if suspects else ():
            count = len(suspects)
            if variant is None:
                raise UnsuitableInputsError("its path depends on rounding")
            suspects = [
                (place, one, other)
                for place, one, other in suspects
                if not explains(place.scalar, one, other, place.bits_in(variant), nudges.margin)
            ]
            patience -= len(suspects) == count
            if not (suspects and patience):
                break
        if not suspects and first.entry.has_precise_code:
            suspects = self._imprecise(places, first)
        return suspects[0][0].mismatch(first, second) if suspects else None

    def _imprecise(
        self, places: list[tuple[Place, int, int]], run: Execution
    ) -> list[tuple[Place, int, int]]:
        """Those that differ in their last bits, though precise code alone computes them."""
        suspects = [
            (place, one, other)
            for place, one, other in places
            if (format := place.scalar.format)
            and min(one, other) >= 0
            and one & format.exponents
            and format.distance(one, other)
        ]
        for _, probe in self._variants(run, (*PROBES, *VARIANTS)) if suspects else ():
            suspects = [each for each in suspects if probe and each[0].bits_in(probe) == each[1]]
            if not suspects:
                break
        return suspects
