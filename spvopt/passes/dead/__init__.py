"""Passes that remove what nothing needs."""

from spvopt.passes.entry import Pass

PASSES: list[Pass] = []
