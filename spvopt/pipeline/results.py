"""What `optimize_pipeline` returns, and --json prints."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from spvopt.reflection import Binding, Input

Fate = Literal["unread", "constant", "duplicate", "moved"]


@dataclass(frozen=True)
class VaryingChange:
    """What became of some lanes of one output, or of a member, element or column of one."""

    name: str  # such as "lights[1].color.zw"
    location: int
    components: tuple[int, ...]
    fate: Fate
    detail: str  # the constants, the scalars that stand for these, or the new locations


@dataclass(frozen=True)
class Boundary:
    """What passes from one stage to the next."""

    producer: str
    consumer: str
    scalars_before: int
    scalars_after: int
    locations_before: int
    locations_after: int
    changes: tuple[VaryingChange, ...]
    unread_built_ins: tuple[str, ...]


@dataclass(frozen=True)
class ModuleSummary:
    stages: tuple[str, ...]
    bytes_before: int
    bytes_after: int
    removed_attributes: tuple[Input, ...]
    removed_bindings: tuple[Binding, ...]


@dataclass(frozen=True)
class OptimizedPipeline:
    modules: tuple[bytes, ...]  # in the order in which they were given
    summaries: tuple[ModuleSummary, ...]  # likewise
    boundaries: tuple[Boundary, ...]
