"""Arm's tensors."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.spec.enums import TensorOperands
from spvopt.spec.opcodes import Op
from spvopt.validation import traits
from spvopt.validation.facts import Check, Facts, by_opcode, require
from spvopt.validation.signatures import Topic, require_operand_of
from spvopt.validation.traits import UNKNOWN, has, known_value, may_equal

_SIGNATURES: Final = """
TensorReadARM TensorWriteARM: TensorARM int[N]
TensorQuerySizeARM: TensorARM int.constant -> int
"""


def _rank(tensor: Instruction) -> int:
    return known_value(tensor.args[1]) if len(tensor.args) > 1 else UNKNOWN


def _shape(tensor: Instruction) -> list[int]:
    """Empty if it is not known."""
    is_known = len(tensor.args) > 2 and tensor.args[2].op == Op.ConstantComposite
    return [known_value(size) for size in tensor.args[2].args] if is_known else []


def _require_per_dimension(
    inst: Instruction, arg: Instruction, tensor: Instruction, more: str = ""
) -> None:
    rank = _rank(tensor)
    require_operand_of(inst, arg, "int[N]" + more)
    rule = "{} must have an element for each dimension"
    require(may_equal(traits.length_of(arg.type), rank), inst, rule, arg)


def check_tensor_type(type: Instruction) -> None:
    require(has(type.args[0], traits.SCALAR), type, "a tensor's elements must be scalars")
    if len(type.args) > 1:
        require_operand_of(type, type.args[1], "int.constant")
        require(_rank(type) != 0, type, "the rank must be at least 1")
    if len(type.args) > 2:
        _require_per_dimension(type, type.args[2], type, ".constant")
        require(0 not in _shape(type), type, "each size must be at least 1")


def check_tensor_constant(inst: Instruction) -> None:
    type = inst.type
    require(len(type.args) > 2, inst, "{} has no shape", type)
    shape = _shape(type)
    if shape and inst.op in (Op.ConstantComposite, Op.SpecConstantComposite):
        rule = f"{{}} needs {shape[0]} constituents"
        require(may_equal(shape[0], len(inst.args)), inst, rule, type)
    for arg in inst.args if _rank(type) != UNKNOWN else []:
        part = arg.type
        if _rank(type) == 1:
            fits = part is type.args[0]
        else:
            fits = part.op == Op.TypeTensorARM and part.args[0] is type.args[0]
            fits = fits and may_equal(_rank(part), _rank(type) - 1)
            fits = fits and all(map(may_equal, _shape(part), shape[1:]))
        require(fits, inst, "{} is not one slice of the tensor", arg)


def _ranked(inst: Instruction) -> Instruction:
    tensor = inst.args[0].type
    require(len(tensor.args) > 1, inst, "{} has no rank", tensor)
    return tensor


def _access(facts: Facts, inst: Instruction) -> None:
    tensor, writes = _ranked(inst), inst.op == Op.TensorWriteARM
    _require_per_dimension(inst, inst.args[1], tensor)
    value = inst.args[2].type if writes else inst.type
    element = value.args[0] if value.op == Op.TypeArray else value
    rule = "the value must be an element of the tensor, or an array of them"
    require(element is tensor.args[0], inst, rule)
    mask = inst.literals[0] if inst.literals else 0
    available, visible = (
        TensorOperands.MakeElementAvailableARM,
        TensorOperands.MakeElementVisibleARM,
    )
    barred = visible | TensorOperands.OutOfBoundsValueARM if writes else available
    require(not mask & barred, inst, "a tensor operand does not suit this direction")
    if mask & (available | visible):
        rule = "making an element available or visible needs NonPrivateElementARM"
        require(mask & TensorOperands.NonPrivateElementARM != 0, inst, rule)
    if mask & TensorOperands.OutOfBoundsValueARM:
        require(
            traits.without_array(inst.args[2].type) is element,
            inst,
            "{} is not of the elements' type",
            inst.args[2],
        )


def _size(facts: Facts, inst: Instruction) -> None:
    rank = _rank(_ranked(inst))
    within = rank == UNKNOWN or known_value(inst.args[1]) < rank
    require(within, inst, "the dimension must be less than the rank")


_CHECKS: Final[dict[int, Check]] = by_opcode(
    (_access, [Op.TensorReadARM, Op.TensorWriteARM]), (_size, [Op.TensorQuerySizeARM])
)
TOPIC: Final = Topic(_SIGNATURES, _CHECKS, [])
