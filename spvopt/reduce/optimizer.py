"""The optimizer's own passes, as reductions."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from spvopt.driver.flags import parse_flags
from spvopt.driver.manager import Manager
from spvopt.ir.core import Function
from spvopt.passes.entry import FUNCTION, Step
from spvopt.reduce.draft import Draft, Finder, Opportunity


def passes(name: str, flags: str) -> Finder:
    """Passes on single functions get an opportunity for each function; others, one in all."""
    return steps(name, parse_flags(flags.split()).steps)


def steps(name: str, sequence: list[Step]) -> Finder:
    if all(step.scope == FUNCTION for step in sequence):
        return Finder(name, partial(_for_each_function, sequence), local=True)
    return Finder(name, partial(_for_module, sequence))


def _for_module(sequence: list[Step], draft: Draft) -> Iterator[Opportunity]:
    yield Opportunity(partial(Manager(draft.context).run, sequence))


def _for_each_function(sequence: list[Step], draft: Draft) -> Iterator[Opportunity]:
    def run(function: Function) -> None:
        Manager(draft.context, functions=[function]).run(sequence)

    for function in draft.functions:
        yield Opportunity(partial(run, function))
