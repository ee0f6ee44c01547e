"""Decoration groups."""

from __future__ import annotations

from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.passes.tidy.duplicates import drop_repeated_decorations


def flatten_decorations(module: Module, context: Context) -> bool:
    """Replace each decoration of a group, where it stands, by one for each target.

        OpDecorate %group Flat                OpDecorate %a Flat
        %group = OpDecorationGroup      =>    OpDecorate %b Flat
        OpGroupDecorate %group %a %b

    Every target already has its own copies, which are written one by one once the group is gone.
    """
    for target in module.instructions():
        if any(decoration.group is not None for decoration in target.decorations):
            drop_repeated_decorations(target)  # groups may say the same twice; plain ones may not
    for group in module.groups:
        group.remove()
    return bool(module.groups)
