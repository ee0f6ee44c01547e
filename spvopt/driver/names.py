"""Flags that name an entry point or a constant. Of several modules, one must have the name."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Final, cast

from spvopt.binary.reader import read_module
from spvopt.driver.request import Request
from spvopt.errors import Error, UsageError
from spvopt.ir.module import Module
from spvopt.passes.entry import MODULE, Step
from spvopt.passes.specialization.values import constants_named
from spvopt.passes.tidy.entry_points import entries_named

SPECIALIZE: Final = "--specialize"
ENTRY_POINT: Final = "--entry-point"
RENAME: Final = "--rename-entry-point"
NAMING_FLAGS: Final = (SPECIALIZE, ENTRY_POINT, RENAME)


def choose_entry_point(request: Request, name: str) -> None:
    """All that are chosen make one step, which comes first."""
    names = [name]
    if request.steps and request.steps[0].name == ENTRY_POINT:
        names = [*cast(list[str], request.steps.pop(0).settings[0]), name]
    engine = "tidy.entry_points:keep_entry_points"
    request.steps.insert(0, Step(ENTRY_POINT, MODULE, engine, (names,)))


def specializing_first(flags: Iterable[str]) -> list[str]:
    """For a command whose point is to find what fixed constants leave unused."""
    return sorted(flags, key=lambda flag: flag.partition("=")[0] != SPECIALIZE)


def require_names(
    request: Request, binaries: Iterable[bytes], flags: tuple[str, ...] = NAMING_FLAGS
) -> None:
    """Refuse a name, given to one of these flags, that no module has. Reads as few as it can."""
    missing = _names_given(request, flags)
    for binary in binaries if missing else ():
        try:
            module = read_module(binary)
        except Error:
            continue  # its own run says why
        missing = [(flag, name) for flag, name in missing if not _has(module, flag, name)]
        if not missing:
            return
    for flag, name in missing:
        kind = "specialization constant" if flag == SPECIALIZE else "entry point"
        raise Error(f"{flag}: no module has the {kind} {name!r}")


def _names_given(request: Request, flags: tuple[str, ...]) -> list[tuple[str, int | str]]:
    found: list[tuple[str, int | str]] = []
    is_stripped = False
    for step in request.steps:
        is_stripped |= step.name == "--strip-debug" and not request.options.keep_interface_names
        if step.name not in flags:
            continue
        value: Any = step.settings[-1]
        names = value[:1] if step.name == RENAME else value
        if step.name == SPECIALIZE and is_stripped and any(isinstance(n, str) for n in names):
            raise UsageError(f"{SPECIALIZE} needs names, so give it before --strip-debug")
        found += [(step.name, name) for name in names]
    return found


def _has(module: Module, flag: str, name: int | str) -> bool:
    if flag == SPECIALIZE:
        return bool(constants_named(module, name))
    return bool(entries_named(module, str(name)))
