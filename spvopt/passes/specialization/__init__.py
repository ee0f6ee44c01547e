"""Passes on specialization constants."""

from spvopt.passes.entry import Pass

PASSES: list[Pass] = []
