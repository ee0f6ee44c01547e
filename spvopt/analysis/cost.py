"""What code costs: words for -Os, and for -O the cycles of one lane and the registers it holds.

The cycles are those of a scalar GPU, in additions. They rank choices, and predict no time.
"""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import NOTHING, Instruction
from spvopt.ir.types import is_numeric, lanes_of, member_count, storage_of, width_of
from spvopt.spec.classes import is_constant, opcode_table
from spvopt.spec.enums import StorageClass
from spvopt.spec.layout import layout_of
from spvopt.spec.opcodes import Glsl, Op
from spvopt.spec.properties import (
    ACCESS_CHAINS,
    ATOMIC,
    DIVISIONS,
    GLSL,
    IMAGE_ACCESS,
    INTEGER_DIVISION,
    has,
    span,
)

# A branch that all lanes take alike costs about this much, so less work is not worth skipping.
BRANCH_CYCLES: Final = 8
LOOP_WEIGHT: Final = 8.0  # how often a loop is taken to repeat

_SLOW: Final = 4  # a reciprocal, a root, a logarithm or a sine
_MEMORY: Final = 16

# fmt: off
_FREE: Final = opcode_table((1, [
    Op.CompositeExtract, Op.CompositeInsert, Op.CompositeConstruct, Op.VectorShuffle, Op.Bitcast,
    Op.CopyObject, Op.CopyLogical, Op.Transpose, Op.FNegate, Glsl.FAbs, Op.Undef, Op.Phi,
    Op.SampledImage, Op.Image, *ACCESS_CHAINS,
]))
# For each lane, where it is more than one.
_CYCLES: Final = opcode_table(
    (2, [Glsl.FMix, Glsl.Step, Glsl.FSign, Glsl.Cross, Op.IMul]),
    (_SLOW, [*span(Glsl.Exp, Glsl.InverseSqrt), Glsl.Sin, Glsl.Cos, Glsl.Reflect]),
    (_SLOW + 1, [Op.FDiv]),
    (_SLOW * 2, [Glsl.Pow, Op.FMod, Op.FRem, Glsl.SmoothStep, Glsl.Refract]),
    (_SLOW * 4, [*span(Glsl.Tan, Glsl.Atan2), Glsl.Determinant, Glsl.MatrixInverse, *DIVISIONS]),
)
# fmt: on


def words_of(inst: Instruction) -> int:
    words = 1 + len(inst.args) + len(inst.literals) + int(layout_of(inst.op).has_result)
    return words + int(inst.type is not NOTHING) + (2 if has(inst.op, GLSL) else 0)


def cycles_of(inst: Instruction) -> int:
    op = inst.op
    if _FREE[op]:
        return 0
    if has(op, IMAGE_ACCESS | ATOMIC) or op == Op.FunctionCall:
        return _MEMORY
    if op in (Op.Load, Op.Store):
        return _access_cycles(inst)
    lanes = scalars_in(inst.type)
    if op in (Op.Dot, Op.Any, Op.All):
        return lanes_of(inst.args[0].type)
    if op in (Glsl.Length, Glsl.Distance, Glsl.Normalize):
        return lanes_of(inst.args[0].type) * (1 if op == Glsl.Length else 2) + _SLOW
    if op == Op.VectorTimesMatrix:
        return lanes * lanes_of(inst.args[0].type)
    if op in (Op.MatrixTimesVector, Op.MatrixTimesMatrix):
        return lanes * member_count(inst.args[0].type)
    each = _CYCLES[op] or 1
    if each > _SLOW and has(op, INTEGER_DIVISION) and is_constant(inst.args[1].op):
        each = 2
    elif op == Op.FDiv and is_constant(inst.args[1].op):
        each = 1
    return lanes * each * (4 if is_numeric(inst.type) and width_of(inst.type) > 32 else 1)


def _access_cycles(access: Instruction) -> int:
    storage = storage_of(access.args[0].type)
    if storage == StorageClass.UniformConstant:
        return 0
    is_near = storage in (StorageClass.Uniform, StorageClass.PushConstant, StorageClass.Input)
    return 1 if is_near else _SLOW


def scalars_in(type: Instruction) -> int:
    """The registers that a value takes. An aggregate's members count as one each."""
    if type.op == Op.TypeMatrix:
        return member_count(type) * lanes_of(type.args[0])
    return max(member_count(type), 1)
