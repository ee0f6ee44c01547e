"""Passes on loops."""

from spvopt.passes.entry import Pass

PASSES: list[Pass] = []
