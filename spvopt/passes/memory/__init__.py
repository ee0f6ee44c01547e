"""Passes on variables, loads and stores."""

from spvopt.passes.entry import Pass

PASSES: list[Pass] = []
