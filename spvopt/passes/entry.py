"""What the registry holds about each flag."""

from __future__ import annotations

import sys
from collections.abc import Callable

from spvopt.errors import UsageError
from spvopt.hints import Any, Final
from spvopt.ir.core import FLOW
from spvopt.ir.module import Module

# What an engine is called with, before its settings and its argument. It returns whether it
# changed anything; the manager then settles what it was given.
MODULE: Final = 0  # engine(module, context)
FUNCTION: Final = 1  # engine(function, context), for each function with a body
PIPELINE: Final = 2  # the engine is no function but a Pipeline

_HOMES: Final[dict[str, tuple[object, str]]] = {}


def load(reference: str) -> Any:
    """What `folder.file:name` names under spvopt.passes. A run imports only the passes it uses."""
    if reference not in _HOMES:  # even a repeated import takes longer than many a step
        path, _, name = f"spvopt.passes.{reference}".partition(":")
        __import__(path)
        _HOMES[reference] = sys.modules[path], name
    home, name = _HOMES[reference]
    return getattr(home, name)


def always(_: Module) -> bool:
    return True


class Argument:
    """A flag's value. `parse` raises ValueError, with a reason if it has one, on bad text."""

    def __init__(
        self, form: str, parse: Callable[[str], object], default: str | None = None
    ) -> None:
        self.form = form  # as help shows it
        self.parse = parse
        self.default = default  # makes the value optional, and then it follows `=` only


def whole_number(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise ValueError("not a whole number")
    return int(text)


class Pass:
    def __init__(
        self,
        name: str,
        help: str,
        scope: int,
        engine: str,
        settings: tuple[object, ...] = (),
        argument: Argument | None = None,
        aliases: tuple[str, ...] = (),
        should_run: Callable[[Module], bool] = always,
        keeps: int = FLOW,
    ) -> None:
        self.name = name  # the flag, with its dashes
        self.help = help
        self.scope = scope
        self.engine = engine
        self.settings = settings
        self.argument = argument
        self.aliases = aliases
        self.should_run = should_run  # cheap; False only if the engine would change nothing
        self.keeps = keeps

    def step(self, text: str | None = None) -> Step:
        """This pass with the value that the command line gives it, if any."""
        if self.argument is None:
            if text is not None:
                raise UsageError(f"{self.name} takes no value")
            return Step(
                self.name, self.scope, self.engine, self.settings, self.should_run, self.keeps
            )
        text = self.argument.default if text is None else text
        if text is None:
            raise UsageError(f"{self.name} needs a value: {self.argument.form}")
        try:
            value = self.argument.parse(text)
        except ValueError as reason:
            problem = f"{self.name}: bad value {text!r}" + (f" ({reason})" if str(reason) else "")
            raise UsageError(f"{problem}; expected {self.argument.form}") from None
        return Step(
            self.name, self.scope, self.engine, (*self.settings, value), self.should_run, self.keeps
        )


class Step:
    """One run of an engine.

    `keeps` names the analyses that still hold after a change. An engine that edits control flow
    calls `control_changed`, which drops them all.
    """

    def __init__(
        self,
        name: str,
        scope: int,
        engine: str,
        settings: tuple[object, ...] = (),
        should_run: Callable[[Module], bool] = always,
        keeps: int = FLOW,
    ) -> None:
        self.name = name
        self.scope = scope
        self.engine = engine
        self.settings = settings
        self.should_run = should_run
        self.keeps = keeps


class Pipeline:
    """Steps in order, repeated up to `rounds` times while they change anything.

    A `thrifty` one also stops when a round has changed only a small share of a large module.
    The steps of `then` clean up after it, if it changed anything.
    With `if_larger`, a run that grows the module is taken back, and those steps run instead.
    """

    def __init__(
        self,
        *steps: Step | Pipeline,
        rounds: int = 1,
        thrifty: bool = False,
        should_run: Callable[[Module], bool] = always,
        then: tuple[Step, ...] = (),
        if_larger: tuple[Pipeline, ...] | None = None,
    ) -> None:
        self.steps = steps
        self.rounds = rounds
        self.thrifty = thrifty
        self.should_run = should_run
        self.then = then
        self.if_larger = if_larger
