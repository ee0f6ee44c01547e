"""Which operations can do with less precision, and marking them so."""

from __future__ import annotations

from spvopt.analysis.calls import CallGraph
from spvopt.hints import Final
from spvopt.ir.annotations import decorate
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import scalar_of
from spvopt.passes.context import Context
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Glsl, Op
from spvopt.spec.properties import span

# These move floats about and compute nothing.
MOVES: Final = frozenset([*span(Op.VectorExtractDynamic, Op.Transpose), Op.Phi])
COMPARISONS: Final = frozenset(span(Op.FOrdEqual, Op.FUnordGreaterThanEqual))
ARITHMETIC: Final = frozenset([
    Op.ConvertSToF, Op.ConvertUToF, Op.FConvert, Op.FNegate, Op.FAdd, Op.FSub, Op.FMul, Op.FDiv,
    Op.FMod, *span(Op.VectorTimesScalar, Op.Dot), Op.Select,
    Glsl.Round, Glsl.RoundEven, Glsl.Trunc, Glsl.FAbs, Glsl.FSign,
    *span(Glsl.Floor, Glsl.MatrixInverse), Glsl.FMin, Glsl.FMax, Glsl.FClamp, Glsl.FMix,
    Glsl.Step, Glsl.SmoothStep, Glsl.Fma, Glsl.Ldexp, *span(Glsl.Length, Glsl.Refract),
    Glsl.NMin, Glsl.NMax, Glsl.NClamp,
])  # fmt: skip
_READS: Final = frozenset([Op.Load, *span(Op.ImageSampleImplicitLod, Op.ImageRead)])
_RELAXABLE: Final = MOVES | COMPARISONS | ARITHMETIC | _READS


def is_float32(type: Instruction) -> bool:
    """Whether it is a scalar, vector or matrix of them."""
    scalar = scalar_of(type)
    return scalar.op == Op.TypeFloat and scalar.literals == (32,)


def works_in_float32(inst: Instruction) -> bool:
    return is_float32(inst.args[0].type if inst.op in COMPARISONS else inst.type)


def relax_float_operations(module: Module, context: Context) -> bool:
    """%s = OpFAdd %float %a %b  ->  the same, with OpDecorate %s RelaxedPrecision"""
    changed = False
    for function in CallGraph(module).live():
        for inst in function.instructions():
            if (
                inst.op in _RELAXABLE
                and works_in_float32(inst)
                and not inst.has(Decoration.RelaxedPrecision)
            ):
                decorate(inst, Decoration.RelaxedPrecision)
                changed = True
    return changed
