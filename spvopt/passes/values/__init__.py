"""Passes that compute values more cheaply."""

from spvopt.passes.entry import Pass

PASSES: list[Pass] = []
