"""Recognizing non-semantic instructions and the three sets of debug information."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.spec.opcodes import Op
from spvopt.spec.strings import pack_string

_NON_SEMANTIC: Final = pack_string("NonSemantic.")[:3]
_SHADER_DEBUG: Final = pack_string("NonSemantic.Shader.DebugInfo")[:7]
_OPENCL_DEBUG: Final = pack_string("OpenCL.DebugInfo.100")
_FIRST_DEBUG: Final = pack_string("DebugInfo")
GLSL_SET: Final = pack_string("GLSL.std.450")


def is_extended(inst: Instruction) -> bool:
    """Whether `args[0]` is a set and `literals[0]` a number in it. GLSL.std.450's are not."""
    return inst.op in (Op.ExtInst, Op.ExtInstWithForwardRefsKHR)


def is_non_semantic_set(imported: Instruction) -> bool:
    return imported.literals[:3] == _NON_SEMANTIC


def is_debug_set(imported: Instruction) -> bool:
    name = imported.literals
    return name[:7] == _SHADER_DEBUG or name in (_OPENCL_DEBUG, _FIRST_DEBUG)


def is_non_semantic(inst: Instruction) -> bool:
    return is_extended(inst) and is_non_semantic_set(inst.args[0])


def debug_kind(inst: Instruction) -> int:
    """Which `Debug` instruction this is, in any of the three sets; -1 for anything else."""
    return inst.literals[0] if is_extended(inst) and is_debug_set(inst.args[0]) else -1


def debug_instruction(
    like: Instruction, kind: int, args: list[Instruction], literals: tuple[int, ...] = ()
) -> Instruction:
    """A new instruction of the same set as `like`."""
    return Instruction(Op.ExtInst, like.type, [like.args[0], *args], (kind, *literals))
