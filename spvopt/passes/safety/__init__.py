"""Passes that guard accesses or work around drivers."""

from spvopt.passes.entry import Pass

PASSES: list[Pass] = []
