"""Dividing the work: what all variants share is done once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, NamedTuple, cast

from spvopt.batch.plan import Item, Job
from spvopt.binary.reader import read_module
from spvopt.driver.flags import parse_flags
from spvopt.driver.names import ENTRY_POINT, SPECIALIZE, require_names, specializing_first
from spvopt.driver.request import Request
from spvopt.driver.run import as_binary, run
from spvopt.errors import Error
from spvopt.passes.entry import Step
from spvopt.passes.registry import is_level
from spvopt.variants.combinations import Combination
from spvopt.variants.constants import Constants, Variant

_FORMAT_FLAGS: Final = ("-S", "--format")
_NUMBERING: Final = ("--compact-ids", "--canonicalize-ids")


class Work(NamedTuple):
    variants: list[Variant]
    jobs: list[Job]  # one for each
    flags: list[str]
    warnings: list[str]


def plan_work(
    request: Request, name: str, data: bytes, combinations: Sequence[Combination]
) -> Work:
    flags = specializing_first(
        flag for flag in request.flags if flag.partition("=")[0] not in _FORMAT_FLAGS
    )
    request, shared = parse_flags(flags), parse_flags(flags)
    shared.steps = _shared_steps(shared.steps)
    shared.options.may_lack_names = (SPECIALIZE,)
    binary = as_binary(data, name, request.options.validator.target_env.newest_version)
    fixed = [
        key
        for step in request.steps
        if step.name == SPECIALIZE
        for key in cast(dict[int | str, str], step.settings[-1])
    ]
    try:
        variants = Constants(read_module(binary), fixed).variants(combinations)
        require_names(request, [binary], (SPECIALIZE,))
    except Error as error:
        raise type(error)(f"{name}: {error}") from None
    start = run(shared, binary, name)
    jobs = [
        Job([Item(f"{name} with {each.label}", "")], len(start.output), start.output, (each.flag,))
        for each in variants
    ]
    # Variants that differ only in their ids become the same bytes.
    numbering = [] if request.steps and request.steps[-1].name in _NUMBERING else [_NUMBERING[0]]
    return Work(variants, jobs, [*flags, *numbering, "--skip-validation"], start.warnings)


def _shared_steps(steps: list[Step]) -> list[Step]:
    """A leading level runs on the general module too, and leaves each variant less to do."""
    for at, step in enumerate(steps):
        if step.name not in (ENTRY_POINT, SPECIALIZE):
            return steps[: at + is_level(step)]
    return steps
