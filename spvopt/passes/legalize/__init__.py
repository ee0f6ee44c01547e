"""Passes that turn a front end's raw output into valid Vulkan SPIR-V."""

from spvopt.passes.entry import Pass

PASSES: list[Pass] = []
