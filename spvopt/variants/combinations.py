"""Which values the constants take."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Final

from spvopt.driver.files import read_lines
from spvopt.errors import Error, UsageError, printable

MOST_COMBINATIONS: Final = 16_384

# For each constant, by name or by SpecId, its value. Both are as the user wrote them.
Combination = dict[str, str]


def combinations_of(varied: Sequence[str], listing: str | None) -> list[Combination]:
    """Each line of the file `listing`, with every combination of the NAME=A,B,C in `varied`."""
    if not varied and listing is None:
        raise UsageError("nothing to vary: give --vary NAME=A,B or --combinations FILE")
    axes: dict[str, list[str]] = {}
    for text in varied:
        name, _, rest = (part.strip() for part in text.partition("="))
        values = [value.strip() for value in rest.split(",")]
        if not name or not all(values):
            raise UsageError(f"--vary: bad value {text!r}; expected NAME=A,B")
        if name in axes:
            raise UsageError(f"--vary: {name} is given twice; list all its values at once")
        axes[name] = values
    rows = [{}] if listing is None else _read(listing)
    count = len(rows) * math.prod(map(len, axes.values()))
    if count > MOST_COMBINATIONS:
        raise Error(f"{count:,} combinations are more than the limit of {MOST_COMBINATIONS:,}")
    for name in axes:
        if any(name in row for row in rows):
            raise UsageError(f"{name} is set both by --vary and in {listing}")
    return [
        {**row, **dict(zip(axes, values, strict=True))}
        for row in rows
        for values in itertools.product(*axes.values())
    ]


def _read(path: str) -> list[Combination]:
    rows: list[Combination] = []
    for number, line in enumerate(read_lines(path), 1):
        row: Combination = {}
        words = "=".join(part.strip() for part in line.partition("#")[0].split("="))
        for pair in words.replace(",", " ").split():
            name, _, value = pair.partition("=")
            if not name or not value or "=" in value or name in row:
                problem = f"{name} is given twice" if name in row else f"{pair!r} is not NAME=VALUE"
                raise Error(f"{printable(path)}:{number}: {problem}")
            row[name] = value
        if row:
            rows.append(row)
        if len(rows) > MOST_COMBINATIONS:
            raise Error(f"{printable(path)} lists more than the limit of {MOST_COMBINATIONS:,}")
    if not rows:
        raise Error(f"{printable(path)} lists no combination")
    return rows


def label(combination: Combination) -> str:
    return " ".join(f"{name}={value}" for name, value in combination.items())
