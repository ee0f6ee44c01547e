"""Passes on descriptors and the stage interface."""

from spvopt.passes.entry import Pass

PASSES: list[Pass] = []
