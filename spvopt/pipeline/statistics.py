"""--stats for a pipeline."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

from spvopt.pipeline.results import OptimizedPipeline

_FATES: Final = {
    "unread": "is not read",
    "constant": "is always",
    "duplicate": "equals",
    "moved": "moved to location",
}


def describe(pipeline: OptimizedPipeline, names: Sequence[str]) -> Iterator[str]:
    for boundary in pipeline.boundaries:
        yield (
            f"{boundary.producer} to {boundary.consumer}: "
            f"scalars {boundary.scalars_before} -> {boundary.scalars_after}, "
            f"locations {boundary.locations_before} -> {boundary.locations_after}"
        )
        for change in boundary.changes:
            fate = f"{_FATES[change.fate]} {change.detail}".rstrip()
            yield f"  location {change.location}: {change.name} {fate}"
        for built_in in boundary.unread_built_ins:
            yield f"  built-in {built_in} is not read"
    for name, summary in zip(names, pipeline.summaries, strict=True):
        yield f"{name}: bytes {summary.bytes_before} -> {summary.bytes_after}"
        for each in summary.removed_attributes:
            yield f"  attribute {each.location}: {each.name or 'it'} is not read"
        for resource in summary.removed_bindings:
            place = f"set {resource.set}, binding {resource.binding}"
            yield f"  {place}: {resource.name or 'it'} is not used"
