"""The choice of inputs for each run of a comparison.

Drawn inputs seldom get past a real kernel's guards. So most runs start from an earlier one, with a
change that aims at code which has not been exercised, or that mends what stopped it.
"""

from __future__ import annotations

import random
from collections.abc import Callable
from typing import Final, NamedTuple

from spvopt.interpret.evidence import Evidence
from spvopt.interpret.goals import COVERAGE, Goal, Goals
from spvopt.interpret.inputs import Inputs
from spvopt.interpret.state import Execution
from spvopt.interpret.stops import StepLimitError, UnsuitableInputsError

_FIRST_LIMIT: Final = 60_000  # steps; it grows while runs need more
_CHEAP: Final = 3000  # steps of a run
_WHOLE_GROUP: Final = 400_000  # steps that a run of all invocations is worth
_REPAIRS: Final = 8
_RESUMPTIONS: Final = 2
_ELITE: Final = 6
_SOLVER_CALLS: Final = 40  # for one run


class Attempt(NamedTuple):
    inputs: Inputs
    is_whole: bool = False  # all of a workgroup runs
    repairs: int = 0
    aim: tuple[Goals, Goal] | None = None


class Search:
    """Its choices depend on nothing but its seed and the outcomes, so it can be repeated."""

    def __init__(
        self, draw: Callable[[int], Inputs], sides: list[Evidence], seed: int, step_limit: int
    ) -> None:
        self._draw = draw
        self._random = random.Random(seed)
        self._goals = [Goals(evidence, self._random) for evidence in sides]
        self._seed = seed  # of the next inputs that are drawn
        self._step_limit = step_limit
        self.limit = min(step_limit, _FIRST_LIMIT)  # for the next run
        self._turn = 0
        self._elite: list[tuple[float, Execution]] = []  # the runs that exercised most
        self._repaired: Attempt | None = None

    def has_goals(self, rank: int) -> bool:
        return any(goal.rank <= rank for goals in self._goals for goal in goals.open())

    def _next_seed(self) -> int:
        self._seed += 1
        return self._seed - 1

    def next(self) -> Attempt:
        if self._repaired is not None:
            attempt, self._repaired = self._repaired, None
            return attempt
        self._turn += 1
        is_cheap = not self._elite or self._elite[0][1].steps < _CHEAP
        if not self._elite or self._turn % (2 if is_cheap else 6) == 1:
            return Attempt(self._draw(self._next_seed()))
        if self._turn % 24 == 8:
            for _, run in self._elite:
                if run.is_sample and run.steps_of_whole_group() < _WHOLE_GROUP:
                    return Attempt(run.inputs, is_whole=True)
        if self._turn % 6 != 4 and (aimed := self._aim()) is not None:
            return aimed
        _, run = self._random.choice(self._elite)
        inputs = run.inputs.varied(self._next_seed(), keeps_data=False)
        for _ in range(self._random.randint(1, 4)):
            self._goals[0].disturb(run, inputs)
        return Attempt(inputs)

    def _aim(self) -> Attempt | None:
        """At the goal that was tried least, and at a few more that start from the same run."""
        rng = self._random

        def urgency(pair: tuple[Goals, Goal]) -> float:
            return pair[1].tries + 1.5 * pair[1].rank + 1.5 * rng.random()

        pending = sorted(
            ((each, goal) for each in self._goals for goal in each.open()), key=urgency
        )
        for at, (goals, goal) in enumerate(pending[:_SOLVER_CALLS]):
            keeps_data = goal.tries % 3 != 1
            seed = rng.getrandbits(30) if keeps_data else self._next_seed()
            inputs = goal.run.inputs.varied(seed, keeps_data)
            if goals.pursue(goal, inputs):
                kin = [pair for pair in pending[at + 1 :] if pair[1].run.inputs is goal.run.inputs]
                is_hard = goal.rank == COVERAGE and goal.tries > 1
                for others, other in kin[: 0 if is_hard else rng.randrange(4)]:
                    others.pursue(other, inputs)
                return Attempt(inputs, aim=(goals, goal) if is_hard else None)
        return None

    def note_agreement(self, attempt: Attempt, runs: list[Execution]) -> None:
        exercised = [goals.evidence.note(run) for goals, run in zip(self._goals, runs, strict=True)]
        first = runs[0]
        # A zero hides whatever it is multiplied with.
        telling = max(len(each) - list(each.values()).count(0) for each in first.invocations[:8])
        merit = (len(exercised[0]) + telling) / (first.steps + _CHEAP) ** 0.15
        for goals, run, found in zip(self._goals, runs, exercised, strict=True):
            goals.note(run, found, merit)
        self._elite = sorted([*self._elite, (merit, first)], key=lambda each: -each[0])[:_ELITE]
        self._resume(attempt, runs)
        if not self._is_far_from_whole():
            self.limit = min(max(_FIRST_LIMIT, 3 * self._elite[0][1].steps // 2), self._step_limit)

    def _resume(self, attempt: Attempt, runs: list[Execution]) -> None:
        """Code behind two tests of one value takes two changes, and each alone undoes the other."""
        if attempt.aim is not None and attempt.repairs < _RESUMPTIONS:
            goals, goal = attempt.aim
            inputs = attempt.inputs.refined(self._random.getrandbits(30))
            if goals.resume(goal, runs[self._goals.index(goals)], inputs):
                self._repaired = Attempt(inputs, repairs=attempt.repairs + 1, aim=attempt.aim)

    def _is_far_from_whole(self) -> bool:
        return any(goals.evidence.is_far_from_whole() for goals in self._goals)

    def note_failure(
        self, attempt: Attempt, run: Execution | None, error: UnsuitableInputsError
    ) -> None:
        if run is None or run.stop is None or attempt.is_whole:
            return
        inputs = attempt.inputs.varied(self._random.getrandbits(30), keeps_data=True)
        is_mended = self._goals[0].repair(run.stop, error, inputs)
        if is_mended and attempt.repairs < _REPAIRS:
            self._repaired = Attempt(inputs, repairs=attempt.repairs + 1, aim=attempt.aim)
        # It may only be long, and what is missing may lie at its end.
        if type(error) is StepLimitError:
            if self._is_far_from_whole():
                self.limit = min(int(self.limit * (1.3 if is_mended else 4)), self._step_limit)
