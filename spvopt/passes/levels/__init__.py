"""The optimization levels."""

from spvopt.passes.entry import Pass

PASSES: list[Pass] = []
