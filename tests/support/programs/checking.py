"""Sequences of passes, and what must hold after any of them."""

from functools import cache

from hypothesis import assume
from hypothesis import strategies as st

import spvopt
from spvopt.driver.verify import CHANGE_BEHAVIOUR, FREEZES_DEFAULTS
from spvopt.errors import UsageError
from spvopt.interpret.compare import SAME, compare
from spvopt.passes.registry import TOPICS, passes_of
from spvopt.validation.options import ValidatorOptions
from spvopt.validation.validator import validate_binary

_OPTIMIZING_TOPICS = ("levels", "calls", "memory", "values", "dead", "control", "loops")
# Most passes find more to do in SSA form.
_OPENINGS = [[], ["--ssa-rewrite"], ["--inline-entry-points-exhaustive", "--ssa-rewrite"]]


def _spellings(entry):
    """A flag alone, and with each small number that it accepts."""
    for value in (None, "2", "3", "100"):
        try:
            entry.step(value)
        except UsageError:
            continue
        yield entry.name if value is None else f"{entry.name}={value}"


@cache
def behaviour_keeping_flags(topics=tuple(TOPICS)):
    return [
        spelling
        for topic in topics
        for entry in passes_of(topic)
        if entry.name not in (*CHANGE_BEHAVIOUR, FREEZES_DEFAULTS)
        for spelling in _spellings(entry)
    ]


def flag_sequences(most=6):
    optimizing = st.sampled_from(behaviour_keeping_flags(_OPTIMIZING_TOPICS))
    levels = st.sampled_from(behaviour_keeping_flags(("levels",)))
    anything = st.sampled_from(behaviour_keeping_flags())
    flag = st.sampled_from([*[optimizing] * 6, levels, anything, anything]).flatmap(lambda x: x)
    return st.builds(
        list.__add__, st.sampled_from(_OPENINGS), st.lists(flag, min_size=1, max_size=most)
    )


def check(program, flags, runs=4):
    """Optimize a program; the output, which it returns, must be valid and compute the same."""
    binary = spvopt.assemble(program)
    output = spvopt.optimize(binary, flags)
    if output != binary:
        validate_binary(output, ValidatorOptions())
        verdict = compare(binary, output, runs, fast_math="--fast-math" in flags, coverage=0)
        assume(not verdict.message.startswith("A ran on no"))  # an unset variable
        assert verdict.status == SAME, verdict.message
    return output
