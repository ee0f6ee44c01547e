"""`spvopt.verify`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Final, Literal

from spvopt.driver.grammar import chosen_grammar
from spvopt.driver.run import as_binary
from spvopt.errors import Error, UsageError
from spvopt.interpret.compare import DEFAULT_COVERAGE, DIFFERENT, NO_VERDICT, SAME, compare
from spvopt.interpret.state import STEP_LIMIT
from spvopt.spec.layout import UsingGrammar

Outcome = Literal["same", "different", "no verdict"]
_OUTCOMES: Final[dict[int, Outcome]] = {
    SAME: "same",
    DIFFERENT: "different",
    NO_VERDICT: "no verdict",
}


@dataclass(frozen=True)
class Verification:
    """It is true only if the outcome is "same"."""

    outcome: Outcome
    message: str
    seed: int | None = None  # of the run that shows a difference
    runs: int = 0
    coverage: float = 0.0  # the percentage that was exercised of the code that feeds the outputs

    def __bool__(self) -> bool:
        return self.outcome == "same"


def verify(
    a: bytes,
    b: bytes,
    *,
    runs: int | None = None,
    seed: int = 0,
    strict_float: bool = False,
    fast_math: bool = False,
    inputs: Mapping[str, bool | float | str] | None = None,
    coverage: float = DEFAULT_COVERAGE * 100,
    default_spec_constants: bool = False,
    step_limit: int = STEP_LIMIT,
) -> Verification:
    """Run both modules on generated inputs, as `spvopt verify` does. `a` is the reference.

    A module that is invalid or cannot run gives "no verdict"; only wrong options raise
    spvopt.Error.
    """
    if (runs is not None and runs < 1) or step_limit < 1 or seed < 0 or not 0 <= coverage <= 100:
        raise UsageError("runs and step_limit start at 1, seed at 0, and coverage is a percentage")
    if strict_float and fast_math:
        raise UsageError("strict_float and fast_math exclude each other")
    given = [
        f"{name}={int(value) if isinstance(value, bool) else value}"
        for name, value in (inputs or {}).items()
    ]
    with UsingGrammar(chosen_grammar(None)):
        try:
            first, second = (
                as_binary(bytes(memoryview(a)), "A"),
                as_binary(bytes(memoryview(b)), "B"),
            )
        except Error as error:
            return Verification("no verdict", str(error))
        verdict = compare(
            first,
            second,
            runs,
            seed,
            strict_float,
            specialize=not default_spec_constants,
            step_limit=step_limit,
            fast_math=fast_math,
            given=given,
            coverage=coverage / 100,
        )
    outcome = _OUTCOMES[verdict.status]
    return Verification(outcome, verdict.message, verdict.seed, verdict.runs, verdict.reached * 100)
