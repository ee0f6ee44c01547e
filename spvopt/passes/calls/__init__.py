"""Passes on calls and returns."""

from spvopt.passes.entry import Pass

PASSES: list[Pass] = []
