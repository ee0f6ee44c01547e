"""From a chunk of opportunities to a module that is valid and smaller."""

from __future__ import annotations

from copy import copy
from typing import NamedTuple

from spvopt.binary.reader import module_of, read_stream
from spvopt.errors import Error
from spvopt.reduce.draft import Draft, Finder, Limits, UnfitError
from spvopt.reduce.size import Size, size_of
from spvopt.spec.environments import ENVIRONMENTS, Environment
from spvopt.validation.options import ValidatorOptions
from spvopt.validation.validator import validate, validate_binary


class Candidate(NamedTuple):
    binary: bytes
    size: Size


class InvalidCandidateError(Exception):
    def __init__(self, reason: str, binary: bytes) -> None:
        super().__init__(reason)
        self.binary = binary


def checked(binary: bytes, rules: ValidatorOptions) -> Candidate:
    """Raises Error if the module is invalid."""
    stream = read_stream(binary)
    module = module_of(stream, binary)
    validate(stream, module, rules)
    return Candidate(binary, size_of(module, binary))


def strictest_rules(binary: bytes, rules: ValidatorOptions) -> ValidatorOptions:
    """What is valid for Vulkan should stay so, or a driver's authors may dismiss the case."""
    for name in ENVIRONMENTS:
        stricter = copy(rules)
        stricter.target_env = Environment(name)
        if stricter.target_env.is_vulkan:
            try:
                validate_binary(binary, stricter)
            except Error:
                continue
            return stricter
    return rules


def count_opportunities(base: bytes, limits: Limits, finder: Finder) -> int:
    return len(list(finder.find(Draft(base, limits))))


def edited(base: bytes, limits: Limits, finder: Finder, chunk: slice) -> Candidate | None:
    """None if the chunk changes nothing, or cannot be done within the limits."""
    draft = Draft(base, limits)
    try:
        for opportunity in reversed(list(finder.find(draft))[chunk]):
            if opportunity.holds():
                opportunity.apply()
        binary = draft.finish()
    except UnfitError:
        return None
    if binary == base:
        return None
    try:
        return checked(binary, limits.rules)
    except Error as error:
        if finder.guesses:
            return None
        raise InvalidCandidateError(str(error), binary) from None
