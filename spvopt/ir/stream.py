"""A module as a flat list of instructions, the form between words and a Module."""

from __future__ import annotations

from spvopt.ir.core import Instruction


class Stream:
    def __init__(self, version: int, generator: int, bound: int, schema: int) -> None:
        self.version = version
        self.generator = generator
        self.bound = bound
        self.schema = schema
        self.instructions: list[Instruction] = []
        # A GLSL.std.450 instruction has an opcode of its own and does not name its import. It uses
        # the first, unless it is listed here.
        self.glsl_import: Instruction | None = None
        self.other_glsl_imports: dict[Instruction, Instruction] = {}
