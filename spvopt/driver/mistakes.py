"""What to say about a flag that spvopt does not have."""

from __future__ import annotations

import difflib
from collections.abc import Sequence

from spvopt.driver.options import OPTIONS_BY_NAME
from spvopt.errors import UsageError
from spvopt.passes.registry import all_passes


def flag_names() -> list[str]:
    passes = [name for entry in all_passes() for name in (entry.name, *entry.aliases)]
    return [*OPTIONS_BY_NAME, *passes]


def unknown_flag(name: str, others: Sequence[str] = ()) -> UsageError:
    """`others` are the flags that the command has besides the optimizer's."""
    # Dashes are the same in every flag, and would make any two look alike.
    by_stem = {flag.lstrip("-").lower(): flag for flag in reversed([*others, *flag_names()])}
    stem = name.lstrip("-").lower()
    nearest = difflib.get_close_matches(stem, by_stem, n=1)
    nearest = nearest or [known for known in by_stem if len(stem) > 3 and stem in known]
    hint = f"; did you mean {by_stem[nearest[0]]}?" if nearest else ""
    return UsageError(f"unknown flag {name}{hint}")
