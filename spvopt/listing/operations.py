"""One instruction as an expression.

Signedness belongs to the opcode, not the type. So an operator or a plain name such as `min` is used
only where the operands' types say the same; elsewhere the opcode's own name is.
"""

from __future__ import annotations

from itertools import groupby
from typing import Final

from spvopt.ir.constants import scalar_value
from spvopt.ir.core import NOTHING, Instruction
from spvopt.ir.debug import is_extended
from spvopt.ir.types import is_scalar, lanes_of, member_type, pointee_of, scalar_of
from spvopt.listing.names import camel_case, identifier
from spvopt.listing.syntax import ATOM, Expression, binary, call, unary
from spvopt.listing.terms import Terms
from spvopt.spec.classes import is_access_chain, opcode_name
from spvopt.spec.enums import MemoryAccess
from spvopt.spec.opcodes import Glsl, Op
from spvopt.spec.strings import unpack_string

# fmt: off
_INFIX: Final = {op: symbol for symbol, ops in {
    "+": (Op.IAdd, Op.FAdd),
    "-": (Op.ISub, Op.FSub),
    "*": (Op.IMul, Op.FMul, Op.VectorTimesScalar, Op.MatrixTimesScalar, Op.VectorTimesMatrix,
          Op.MatrixTimesVector, Op.MatrixTimesMatrix),
    "/": (Op.UDiv, Op.SDiv, Op.FDiv),
    "%": (Op.UMod, Op.SRem, Op.FRem),
    "&": (Op.BitwiseAnd,), "|": (Op.BitwiseOr,), "^": (Op.BitwiseXor,),
    "<<": (Op.ShiftLeftLogical,), ">>": (Op.ShiftRightLogical, Op.ShiftRightArithmetic),
    "&&": (Op.LogicalAnd,), "||": (Op.LogicalOr,),
    "==": (Op.IEqual, Op.LogicalEqual, Op.FOrdEqual, Op.PtrEqual),
    "!=": (Op.INotEqual, Op.LogicalNotEqual, Op.FUnordNotEqual, Op.PtrNotEqual),
    "<": (Op.ULessThan, Op.SLessThan, Op.FOrdLessThan),
    "<=": (Op.ULessThanEqual, Op.SLessThanEqual, Op.FOrdLessThanEqual),
    ">": (Op.UGreaterThan, Op.SGreaterThan, Op.FOrdGreaterThan),
    ">=": (Op.UGreaterThanEqual, Op.SGreaterThanEqual, Op.FOrdGreaterThanEqual),
}.items() for op in ops}
_PREFIX: Final = {Op.SNegate: "-", Op.FNegate: "-", Op.Not: "~"}
_OPPOSITES: Final = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_FUNCTIONS: Final = {op: name for name, ops in {
    "abs": (Glsl.FAbs, Glsl.SAbs), "sign": (Glsl.FSign, Glsl.SSign), "mix": (Glsl.FMix,),
    "min": (Glsl.FMin, Glsl.UMin, Glsl.SMin), "max": (Glsl.FMax, Glsl.UMax, Glsl.SMax),
    "clamp": (Glsl.FClamp, Glsl.UClamp, Glsl.SClamp), "smoothstep": (Glsl.SmoothStep,),
    "mod": (Op.FMod, Op.SMod), "dpdx": (Op.DPdx,), "dpdy": (Op.DPdy,),
    "textureSample": (Op.ImageSampleImplicitLod, Op.ImageSampleExplicitLod),
    "textureSampleCompare": (Op.ImageSampleDrefImplicitLod, Op.ImageSampleDrefExplicitLod),
    "textureGather": (Op.ImageGather,), "textureGatherCompare": (Op.ImageDrefGather,),
    "textureLoad": (Op.ImageFetch, Op.ImageRead), "textureStore": (Op.ImageWrite,),
    "textureDimensions": (Op.ImageQuerySize, Op.ImageQuerySizeLod),
    "sampled": (Op.SampledImage,), "atomicAdd": (Op.AtomicIAdd,), "atomicSub": (Op.AtomicISub,),
}.items() for op in ops}
_SIGNED: Final = (
    Op.SDiv, Op.SRem, Op.SMod, Op.ShiftRightArithmetic, Op.SLessThan, Op.SLessThanEqual,
    Op.SGreaterThan, Op.SGreaterThanEqual, Op.SConvert, Op.ConvertSToF, Op.ConvertFToS,
    Glsl.SAbs, Glsl.SSign, Glsl.SMin, Glsl.SMax, Glsl.SClamp,
)
_UNSIGNED: Final = (
    Op.UDiv, Op.UMod, Op.ShiftRightLogical, Op.ULessThan, Op.ULessThanEqual, Op.UGreaterThan,
    Op.UGreaterThanEqual, Op.UConvert, Op.ConvertUToF, Op.ConvertFToU,
    Glsl.UMin, Glsl.UMax, Glsl.UClamp,
)
_CONVERSIONS: Final = (
    Op.ConvertFToU, Op.ConvertFToS, Op.ConvertSToF, Op.ConvertUToF, Op.UConvert, Op.SConvert,
    Op.FConvert, Op.CopyLogical, Op.ConvertUToPtr, Op.ConvertPtrToU,
)
_CONSTRUCTORS: Final = (
    Op.CompositeConstruct, Op.ConstantComposite, Op.SpecConstantComposite, Op.ConstantNull,
)
_SCALARS: Final = (
    Op.Constant, Op.ConstantTrue, Op.ConstantFalse,
    Op.SpecConstant, Op.SpecConstantTrue, Op.SpecConstantFalse,
)
# fmt: on
_LANES: Final = "xyzw"


def shown_operands(inst: Instruction) -> list[Instruction]:
    """The operands as often as the expression has them, which decides what can fold into it."""
    if inst.op == Op.VectorShuffle and (runs := _swizzles(inst)):
        return [source for source, _ in runs]
    if inst.op in _CONSTRUCTORS and _is_splat(inst):
        return inst.args[:1]
    return inst.args


def has_plain_access(inst: Instruction) -> bool:
    """Whether a load or store has no memory operand worth showing."""
    return not inst.literals or not inst.literals[0] & ~MemoryAccess.Aligned


def expression_of(inst: Instruction, terms: Terms) -> Expression:
    op, args = inst.op, inst.args
    if op in _SCALARS or (op == Op.ConstantNull and is_scalar(inst.type)):
        return terms.scalar(inst)
    if is_access_chain(op):
        return _access(inst, terms)
    if op in _CONSTRUCTORS:
        return call(terms.text(inst.type), map(terms.text, shown_operands(inst)))
    if op in _PREFIX:
        return unary(_PREFIX[op], terms.of(args[0]))
    if _types_tell_signedness(inst):
        if op in _INFIX:
            return _infix(inst, terms)
        if op in _FUNCTIONS:
            return call(_FUNCTIONS[op], terms.operands(inst))
        if op in _CONVERSIONS:
            return call(terms.text(inst.type), terms.operands(inst))
    return _special(inst, terms) or _by_name(inst, terms)


def _special(inst: Instruction, terms: Terms) -> Expression | None:
    args, literals = inst.args, inst.literals
    match inst.op:
        case Op.Load if has_plain_access(inst):
            return terms.of(args[0]).pointee()
        case Op.CopyObject:
            return terms.of(args[0])
        case Op.Undef:
            return Expression("undef")
        case Op.LogicalNot:
            return terms.of(args[0]).negated()
        case Op.Select:
            return call("select", map(terms.text, args[::-1]))
        case Op.Bitcast:
            return call(f"bitcast<{terms.text(inst.type)}>", terms.operands(inst))
        case Op.FunctionCall:
            return call(terms.text(args[0]), map(terms.text, args[1:]))
        case Op.CompositeExtract:
            return Expression(
                terms.of(args[0]).at_least(ATOM) + _path(args[0].type, literals, terms)
            )
        case Op.CompositeInsert:
            change = f"{_path(inst.type, literals, terms)} = {terms.text(args[0])}"
            return call("with", [terms.text(args[1]), change])
        case Op.VectorExtractDynamic:
            return Expression(f"{terms.of(args[0]).at_least(ATOM)}[{terms.index(args[1])}]")
        case Op.VectorShuffle if runs := _swizzles(inst):
            parts = [f"{terms.of(source).at_least(ATOM)}.{lanes}" for source, lanes in runs]
            return Expression(parts[0]) if len(parts) == 1 else call(terms.text(inst.type), parts)
        case Op.ArrayLength:
            member = _path(pointee_of(args[0].type), literals, terms)
            return call("arrayLength", [f"&{terms.of(args[0]).at_least(ATOM)}{member}"])
        case Op.SpecConstantOp:
            return expression_of(Instruction(literals[0], inst.type, args, literals[1:]), terms)
    return None


def _by_name(inst: Instruction, terms: Terms) -> Expression:
    if is_extended(inst):
        name, *operands = terms.operands(inst)[1:]
        if name.isdigit():
            name = identifier(f"{unpack_string(inst.args[0].literals)}_{name}")
        return call(camel_case(name), operands)
    name = camel_case(opcode_name(inst.op).removeprefix("Op"))
    if inst.op in _CONVERSIONS or (inst.type is not NOTHING and not inst.args):
        name += f"<{terms.text(inst.type)}>"
    return call(name, terms.operands(inst))


def _types_tell_signedness(inst: Instruction) -> bool:
    if inst.op not in _SIGNED and inst.op not in _UNSIGNED:
        return True
    deciding = inst.args
    if inst.op in (Op.ConvertFToS, Op.ConvertFToU):
        deciding = [inst]
    elif inst.op in (Op.ShiftRightArithmetic, Op.ShiftRightLogical):
        deciding = inst.args[:1]
    wanted = (int(inst.op in _SIGNED),)
    return all(scalar_of(value.type).literals[1:] == wanted for value in deciding)


def _infix(inst: Instruction, terms: Terms) -> Expression:
    symbol = _INFIX[inst.op]
    left, right = (terms.of(arg).value() for arg in inst.args)
    result = binary(left, symbol, right)
    # With a NaN, neither a < b nor a >= b holds.
    ordered = symbol in ("==", "!=") or scalar_of(inst.args[0].type).op == Op.TypeInt
    if symbol in _OPPOSITES and ordered:
        opposite = binary(left, _OPPOSITES[symbol], right)._replace(opposite=result)
        return result._replace(opposite=opposite)
    return result


def _access(chain: Instruction, terms: Terms) -> Expression:
    base = terms.of(chain.args[0])
    if len(chain.args) == 1:
        return base
    text, type = base.at_least(ATOM), pointee_of(chain.args[0].type)
    for index in chain.args[1:]:
        known = scalar_value(index)
        if known >= 0 and type.op in (Op.TypeStruct, Op.TypeVector):
            text += _path(type, (known,), terms)
        else:
            text += f"[{terms.index(index)}]"
        type = member_type(type, known)
    return Expression(text, is_place=True)


def _path(type: Instruction, indexes: tuple[int, ...], terms: Terms) -> str:
    text = ""
    for index in indexes:
        if type.op == Op.TypeStruct:
            text += f".{terms.names.member(type, index)}"
        elif type.op == Op.TypeVector and index < lanes_of(type) <= len(_LANES):
            text += f".{_LANES[index]}"
        else:
            text += f"[{index}]"
        type = member_type(type, index)
    return text


def _is_splat(inst: Instruction) -> bool:
    one_scalar = len(set(inst.args)) == 1 and is_scalar(inst.args[0].type)
    return one_scalar and inst.type.op == Op.TypeVector


def _swizzles(shuffle: Instruction) -> list[tuple[Instruction, str]]:
    """Its runs of lanes from one source, such as `xy`; none if a lane has no letter."""
    if any(not 1 < lanes_of(source.type) <= len(_LANES) for source in shuffle.args):
        return []
    lanes = [(source, lane) for source in shuffle.args for lane in _LANES[: lanes_of(source.type)]]
    if max(shuffle.literals) >= len(lanes):
        return []
    runs = groupby((lanes[index] for index in shuffle.literals), key=lambda lane: lane[0])
    return [(source, "".join(letter for _, letter in run)) for source, run in runs]
