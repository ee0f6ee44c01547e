"""Passes on floating-point precision."""

from spvopt.passes.entry import Pass

PASSES: list[Pass] = []
