"""Passes on branches and blocks."""

from spvopt.passes.entry import Pass

PASSES: list[Pass] = []
