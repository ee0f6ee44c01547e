"""The one parser, for the command line, -Oconfig files and the Python interface."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from spvopt.driver.options import CONFIG, GRAMMAR, IMPLIED, OPTIONS_BY_NAME, OUTPUT, Option
from spvopt.driver.request import Request
from spvopt.errors import UsageError
from spvopt.passes.entry import Pass
from spvopt.passes.registry import find_pass


def parse_arguments(arguments: Iterable[str]) -> Request:
    """A whole command line: flags, inputs and -o."""
    request = Request()
    words = iter(arguments)
    for word in words:
        parse_next(request, word, words)
        if request.query:
            return request
    if request.array_name and request.format != "header":
        raise UsageError(f"--array-name is for a header, but the format is {request.format}")
    return request


def parse_flags(flags: Iterable[str]) -> Request:
    """Passes and options alone, for a caller that has the module in memory."""
    request = parse_arguments(flags)
    if request.inputs:
        raise UsageError(f"{request.inputs[0]!r} is not a flag")
    if request.output is not None or request.query:
        flag = f"--{request.query}" if request.query else OUTPUT.name
        raise UsageError(f"{flag} is only for the command line")
    return request


def parse_next(
    request: Request, word: str, rest: Iterator[str], other_flags: Sequence[str] = ()
) -> None:
    """Add one argument to the request. A flag that needs a value may take it from `rest`.

    `other_flags` are those that the caller parses itself, and that a mistyped one may have meant.
    """
    if word == "--":
        request.inputs += rest
        return
    if word == "-" or not word.startswith("-"):
        request.inputs.append(word)
        return
    name, equals, text = word.partition("=")
    flag = find_flag(name)
    if flag is None:
        from spvopt.driver.mistakes import unknown_flag

        raise unknown_flag(name, other_flags)
    value = text if equals else next(rest, None) if needs_value(flag) else None
    if isinstance(flag, Pass):
        request.steps.append(flag.step(value))
        if flag.name in IMPLIED:
            OPTIONS_BY_NAME[IMPLIED[flag.name]].apply(request, "")
    else:
        _apply(request, flag, value)
    if flag not in (OUTPUT, CONFIG, GRAMMAR):
        request.flags.append(name if value is None else f"{name}={value}")


def find_flag(name: str) -> Option | Pass | None:
    return OPTIONS_BY_NAME.get(name) or find_pass(name)


def needs_value(flag: Option | Pass) -> bool:
    """Whether the next argument is its value, unless one follows `=`."""
    if isinstance(flag, Option):
        return bool(flag.form) and not flag.optional
    return flag.argument is not None and flag.argument.default is None


def _apply(request: Request, option: Option, value: str | None) -> None:
    if option.form and not value and (value is not None or not option.optional):
        raise UsageError(f"{option.name} needs a value: {option.form}")
    if not option.form and value is not None:
        raise UsageError(f"{option.name} takes no value")
    try:
        option.apply(request, value or "")
    except ValueError as reason:
        raise UsageError(f"{option.name}: bad value {value!r} ({reason})") from None
