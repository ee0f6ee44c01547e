"""The floats whose users would turn a change in the last bit into a large one.

floor(2.9999998) is not floor(3.0), 1 / -0.0 is not 1 / 0.0, and a depth pass and a colour pass
must compute one Position, whatever else each of them does with its parts.
"""

from __future__ import annotations

from spvopt.analysis.locations import data_type_of, is_variable, root_of
from spvopt.hints import Final
from spvopt.ir.constants import splat_value
from spvopt.ir.core import Function, Instruction, resolve
from spvopt.ir.float_policy import ANY_ZERO, APPROXIMATE_RESULT, BY_USES, REASSOCIATE, UNSAFE
from spvopt.ir.module import Module
from spvopt.ir.types import is_numeric, is_pointer, nested_types, scalar_of, width_of
from spvopt.spec.classes import opcode_table
from spvopt.spec.enums import BuiltIn, Decoration, StorageClass
from spvopt.spec.opcodes import Glsl, Op
from spvopt.spec.properties import IMAGE_ACCESS, has

_SAME_NUMBER: Final = APPROXIMATE_RESULT | REASSOCIATE
_POSITION: Final = _SAME_NUMBER | UNSAFE | BY_USES

# The freedoms that an instruction withholds from its operands.
_WITHHOLDS: Final = opcode_table(
    (_SAME_NUMBER, [
        Op.ConvertFToS, Op.ConvertFToU, Op.FMod, Op.FRem, Glsl.Floor, Glsl.Ceil, Glsl.Trunc,
        Glsl.Round, Glsl.RoundEven, Glsl.Fract, Glsl.Modf, Glsl.ModfStruct,
    ]),
    (ANY_ZERO, [Op.FDiv, Glsl.InverseSqrt, Glsl.Atan2, Op.Bitcast, Op.SignBitSet]),
)  # fmt: skip
_HIDES_SIGN_OF_ZERO: Final = (
    Glsl.FAbs, Glsl.Exp, Glsl.Exp2, Glsl.Log, Glsl.Log2, Glsl.Cos, Glsl.Length, Glsl.Distance,
    Glsl.Pow, Glsl.Step, Glsl.SmoothStep,
)  # fmt: skip


def withheld_across_calls(module: Module) -> int:
    """What some function withholds, and so might withhold from a value of another."""
    withheld = 0
    if len(module.functions) > 1:
        for function in module.functions:
            for inst in function.instructions():
                withheld |= _withheld_by(inst)
    return withheld


def _withheld_by(inst: Instruction) -> int:
    if inst.op in (Op.Store, Op.CopyMemory):
        return _POSITION if _holds_position(root_of(resolve(inst.args[0]))) else 0
    return _WITHHOLDS[inst.op]


def _holds_position(root: Instruction) -> bool:
    if not is_variable(root) or root.literals[0] != StorageClass.Output:
        return False
    for holder in [root, *nested_types(data_type_of(root))]:
        for decoration in holder.decorations:
            if decoration.kind == Decoration.BuiltIn and decoration.literals[0] == BuiltIn.Position:
                return True
    return False


class Sensitivity:
    """For one walk over a function. Few walks ask, so the first question does the work."""

    def __init__(self, function: Function, across_calls: int) -> None:
        self._function = function
        self._across_calls = across_calls
        self.detached: list[Instruction] = []  # the body of the block that is being rebuilt
        self._withheld: dict[Instruction, int] = {}
        self._pending: list[Instruction] = []  # those whose operands have yet to hear
        self._is_traced = False

    def withheld_from(self, inst: Instruction) -> int:
        if not self._is_traced:
            self._is_traced = True
            self._trace()
        return self._withheld.get(inst, 0)

    def _trace(self) -> None:
        written: dict[Instruction, list[Instruction]] = {}
        everywhere = self._across_calls
        for inst in self._function.instructions() + self.detached:
            if inst.forward is not None:
                continue
            op, withheld = inst.op, _withheld_by(inst)
            if op in (Op.Store, Op.CopyMemory):
                root = root_of(resolve(inst.args[0]))
                written.setdefault(root, []).append(inst.args[1])
                if _is_seen_by_other_functions(root):
                    withheld |= self._across_calls
            elif op in (Op.FunctionCall, Op.ReturnValue):
                withheld = self._across_calls
            if withheld:
                everywhere |= withheld
                self._withhold(inst.args[1:] if op in (Op.Store, Op.FDiv) else inst.args, withheld)
        if everywhere & UNSAFE:
            for block in self._function.blocks:  # any branch may decide on Position
                if block.terminator.op in (Op.BranchConditional, Op.Switch):
                    self._withhold(block.terminator.args[:1], _POSITION)
        while self._pending:
            value = self._pending.pop()
            withheld = _passed_on(value, self._withheld[value])
            if withheld and value.block is not None:
                self._withhold(value.args, withheld)
            if withheld and is_pointer(value.type) and value in written:
                self._withhold(written[value], withheld)

    def _withhold(self, values: list[Instruction], withheld: int) -> None:
        for value in values:
            if value.op == Op.Constant:
                continue
            value = resolve(value)
            if is_pointer(value.type):
                value = resolve(root_of(value))
            known = self._withheld.get(value, 0)
            if withheld & ~known:
                self._withheld[value] = known | withheld
                self._pending.append(value)


def _is_seen_by_other_functions(root: Instruction) -> bool:
    return not is_variable(root) or root.literals[0] != StorageClass.Function


def _passed_on(value: Instruction, withheld: int) -> int:
    """What a value's operands may not do, given what it may not."""
    if scalar_of(value.type).op in (Op.TypeInt, Op.TypeBool) or has(value.op, IMAGE_ACCESS):
        return _POSITION if withheld & UNSAFE else 0
    if value.op in _HIDES_SIGN_OF_ZERO:
        return withheld & ~ANY_ZERO
    if value.op in (Op.FAdd, Op.FSub) and is_numeric(value.type):
        for operand in value.args:
            if splat_value(operand) not in (-1, 0, 1 << width_of(value.type) - 1):
                return withheld & ~ANY_ZERO
    return withheld
