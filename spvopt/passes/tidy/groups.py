"""Decoration groups."""

from __future__ import annotations

from spvopt.ir.annotations import decoration_key
from spvopt.ir.core import Annotation, Instruction
from spvopt.ir.module import Module
from spvopt.passes.context import Context


def flatten_decorations(module: Module, context: Context) -> bool:
    """Replace each decoration of a group, where it stands, by one for each target.

        OpDecorate %group Flat                OpDecorate %a Flat
        %group = OpDecorationGroup      =>    OpDecorate %b Flat
        OpGroupDecorate %group %a %b

    Every target already has its own copies, which are written one by one once the group is gone.
    """
    for target in module.instructions():
        if len(target.decorations) > 1:
            _drop_repeated_copies(target)
    for group in module.groups:
        group.remove()
    return bool(module.groups)


def _drop_repeated_copies(target: Instruction) -> None:
    """Groups may say the same twice, which plain decorations may not."""
    kept = [decoration for decoration in target.decorations if decoration.group is None]
    said = {decoration_key(decoration) for decoration in kept}
    copies: dict[tuple[int, ...], Annotation] = {}
    for decoration in sorted(target.decorations, key=lambda decoration: decoration.order):
        if decoration_key(decoration) not in said:
            copies.setdefault(decoration_key(decoration), decoration)
    target.decorations = kept + list(copies.values())
