"""The values of a module's constants in one run."""

from __future__ import annotations

from typing import Any

from spvopt.evaluate.operations import can_compute, compute
from spvopt.evaluate.values import UNDEFINED
from spvopt.interpret.inputs import Inputs
from spvopt.interpret.layouts import COOPERATIVE_LANES, MAX_SCALARS, Layouts, scalar_layout
from spvopt.interpret.program import Program
from spvopt.interpret.stops import CannotRunError, UnsuitableInputsError
from spvopt.ir.annotations import decoration_value
from spvopt.ir.constants import literal_bits
from spvopt.ir.core import Instruction
from spvopt.spec.classes import is_constant, opcode_name
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op


class Constants(dict[Instruction, Any]):
    """A constant that has no value here matters only once it is used."""

    def __init__(self, program: Program, inputs: Inputs) -> None:
        super().__init__()
        self.layouts = Layouts(self)
        self._program = program
        self._inputs = inputs
        self._failures: dict[Instruction, Exception] = {}
        self.update(program.fixed_values)
        for inst in program.other_constants:
            try:
                self[inst] = self._value(inst)
            except (CannotRunError, UnsuitableInputsError) as failure:
                self._failures[inst] = failure
            if inst in self and self._is_fixed(inst):
                program.fixed_values[inst] = self[inst]
        program.other_constants = [
            c for c in program.other_constants if c not in program.fixed_values
        ]

    def _is_fixed(self, inst: Instruction) -> bool:
        """Whether it is the same in every run."""
        length = inst.type.args[1:] if inst.type.op == Op.TypeArray else []
        return is_constant(inst.op) and all(
            arg in self._program.fixed_values for arg in inst.args + length
        )

    def __missing__(self, inst: Instruction) -> Any:
        if inst.op not in (Op.ConstantNull, Op.Undef, Op.PoisonKHR):
            raise self._failures.get(inst) or lacking(inst.op)
        if inst.type.op == Op.TypeVoid:
            return None
        scalar = 0 if inst.op == Op.ConstantNull else UNDEFINED
        value = self[inst] = self.layouts.dense(inst.type).filled(scalar)
        return value

    def _value(self, inst: Instruction) -> Any:
        op = inst.op
        if op in (Op.Constant, Op.SpecConstant):
            return self._specialized(inst, literal_bits(inst.type, inst.literals))
        if op in (Op.ConstantTrue, Op.SpecConstantTrue, Op.ConstantFalse, Op.SpecConstantFalse):
            default = int(op in (Op.ConstantTrue, Op.SpecConstantTrue))
            return int(self._specialized(inst, default) != 0)
        if op == Op.SpecConstantOp and inst.literals[0] == Op.CooperativeMatrixLengthKHR:
            return COOPERATIVE_LANES
        operands = [self[arg] for arg in inst.args]
        if op in (Op.ConstantComposite, Op.SpecConstantComposite):
            return self.composite(inst.type, operands)
        if op in (Op.ConstantCompositeReplicateEXT, Op.SpecConstantCompositeReplicateEXT):
            return self.replicated(inst.type, operands[0])
        if op != Op.SpecConstantOp:
            raise lacking(op)
        types = [arg.type for arg in inst.args]
        if not can_compute(inst.literals[0], inst.type, types):
            raise lacking(inst.literals[0])
        return compute(inst.literals[0], inst.type, types, operands, inst.literals[1:])

    def composite(self, type: Instruction, members: list[Any]) -> Any:
        if self.layouts.dense(type).scalars > MAX_SCALARS:  # it refuses what the interpreter lacks
            raise UnsuitableInputsError(f"a value has more than {MAX_SCALARS} scalars")
        if type.op == Op.TypeCooperativeMatrixKHR:
            return self.replicated(type, members[0])
        if type.op == Op.TypeArray and len(members) != self.layouts.length(type):
            raise UnsuitableInputsError("a specialized array does not fit its initializer")
        return compute(Op.CompositeConstruct, type, [], members, ())

    def replicated(self, type: Instruction, member: Any) -> Any:
        return (member,) * len(self.layouts.dense(type).filled(0))

    def _specialized(self, inst: Instruction, default: int) -> int:
        spec_id = decoration_value(inst, Decoration.SpecId)
        if spec_id is None:
            return default
        is_size = inst in self._program.sizes and inst.type.op == Op.TypeInt
        usual = self._program.usual_values.get(spec_id, (default,))
        return self._inputs.spec_constant(
            spec_id, scalar_layout(inst.type), default, usual, is_size
        )


def lacking(op: int) -> CannotRunError:
    return CannotRunError(f"the interpreter lacks this use of {opcode_name(op)}")
