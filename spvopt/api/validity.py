"""`spvopt.validate`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from spvopt.driver.api import check_flags
from spvopt.driver.flags import parse_flags
from spvopt.driver.grammar import chosen_grammar
from spvopt.driver.run import as_binary
from spvopt.errors import Error, UsageError
from spvopt.spec.layout import UsingGrammar
from spvopt.validation.validator import validate_binary


@dataclass(frozen=True)
class Validation:
    """It is true if the module is valid."""

    valid: bool
    message: str = ""  # the first broken rule

    def __bool__(self) -> bool:
        return self.valid


def validate(data: bytes, flags: Sequence[str] = ()) -> Validation:
    """Check a module as `spvopt val` does. `flags` are --target-env and the relaxations.

    An invalid module is a result; only wrong flags raise spvopt.Error.
    """
    check_flags(flags)
    request = parse_flags(flags)
    rules = request.options.validator
    for flag in [flag.partition("=")[0] for flag in request.flags]:
        if not hasattr(rules, flag.removeprefix("--").replace("-", "_")):
            raise UsageError(f"{flag} is not a flag of the validator")
    data = bytes(memoryview(data))
    with UsingGrammar(chosen_grammar(request.grammar)):
        try:
            binary = as_binary(data, "", rules.target_env.newest_version)
            validate_binary(binary, rules, for_passes=False)
        except Error as error:
            return Validation(False, str(error))
    return Validation(True)
