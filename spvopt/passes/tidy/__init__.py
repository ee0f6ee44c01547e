"""Passes that strip or tidy a module and leave its code alone."""

from spvopt.passes.entry import Pass

PASSES: list[Pass] = []
