"""Passes on capabilities, extensions, modes and the memory model."""

from spvopt.passes.entry import Pass

PASSES: list[Pass] = []
