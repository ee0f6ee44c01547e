"""What is known of a module before it runs."""

from __future__ import annotations

import math
from typing import Any, Final

from spvopt.analysis.calls import CallGraph, entry_function
from spvopt.analysis.flow import flow_of
from spvopt.evaluate.floats import is_ieee, to_float
from spvopt.interpret import meetings
from spvopt.interpret.controls import FloatControls, is_precise
from spvopt.interpret.stops import CannotRunError
from spvopt.ir.annotations import decoration_value
from spvopt.ir.constants import literal_bits, scalar_value, signed
from spvopt.ir.core import Block, Instruction
from spvopt.ir.module import Module
from spvopt.ir.operands import switch_cases
from spvopt.spec.classes import enumerant_name, is_any_constant
from spvopt.spec.core_layouts import CLASSES
from spvopt.spec.enums import BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import span
from spvopt.spec.strings import unpack_string

SUBGROUP_OPERATIONS: Final = frozenset((
    *CLASSES["Non-Uniform"],
    *span(Op.GroupAll, Op.GroupSMax),
    *span(Op.GroupIAddNonUniformAMD, Op.GroupSMaxNonUniformAMD),
    *span(Op.SubgroupAllKHR, Op.SubgroupReadInvocationKHR),
    Op.SubgroupBallotKHR, Op.SubgroupFirstInvocationKHR,
))  # fmt: skip
_LARGEST_DRAWN_FLOAT: Final = 1e6
_WORKGROUP_WIDTHS: Final = (32, 64, 128, 256)


class Entry:
    def __init__(self, module: Module, calls: CallGraph, declaration: Instruction) -> None:
        self.model = declaration.literals[0]
        self.name = unpack_string(declaration.literals, 1)
        self.label = f"{enumerant_name('ExecutionModel', self.model)} entry point {self.name!r}"
        self.function = entry_function(declaration)
        self.interface = declaration.args[1:]
        self.modes = [mode for mode in module.execution_modes if mode.args[0] is self.function]
        self.controls = FloatControls(self.modes, self.interface)
        self.functions = calls.reachable_from([self.function])
        self.blocks = [block for function in self.functions for block in function.blocks]
        self.loops: dict[Block, list[Block]] = {}  # each loop's own blocks, with inner headers
        for function in self.functions:
            for block in flow_of(function).order if function.blocks else ():
                if block.is_loop_header():
                    self.loops[block] = [block]
                if block.loop is not None:
                    self.loops[block.loop].append(block)
        code = [inst for block in self.blocks for inst in block.body]
        opcodes = {inst.op for inst in code}
        self.has_subgroups = not opcodes.isdisjoint(SUBGROUP_OPERATIONS)
        self.measures_buffers = not opcodes.isdisjoint((Op.ArrayLength, Op.UntypedArrayLengthKHR))
        self.cooperates = (
            self.has_subgroups
            or Op.ControlBarrier in opcodes
            or any(_is_shared(arg) for inst in code for arg in inst.args)
        )
        self.has_derivatives = not opcodes.isdisjoint(meetings.NEED_A_QUAD)
        ends = {block.terminator.op for block in self.blocks if not block.successors}
        self.may_terminate = not ends <= {Op.Return, Op.ReturnValue, Op.Unreachable}
        self.has_precise_code = any(inst.decorations and is_precise(inst) for inst in code)
        self.selects_descriptors = any(map(meetings.selects_descriptor, code))
        self.meetings = set(filter(self._is_meeting, code))
        self.passed_through = [
            each for each in self.interface if each.has(Decoration.PassthroughNV)
        ]
        self.emits_vertices = self.model == ExecutionModel.Geometry and not self.passed_through
        self.code: dict[Block, Any] = {}  # the machine's cache

    def _is_meeting(self, inst: Instruction) -> bool:
        return bool(
            inst.op in meetings.NEED_A_QUAD
            or meetings.push_constant_indexes(inst)
            or meetings.volatile_pointers(inst)
            or (self.selects_descriptors and meetings.descriptor_operands(inst))
        )

    def mode(self, kind: int) -> Instruction | None:
        return next((mode for mode in self.modes if mode.literals[0] == kind), None)


def _is_shared(inst: Instruction) -> bool:
    return inst.op == Op.Variable and inst.literals[0] == StorageClass.Workgroup


class Program:
    def __init__(self, module: Module) -> None:
        self.module = module
        calls = CallGraph(module)
        self.entries = [Entry(module, calls, each) for each in module.entry_points]
        if not self.entries:
            raise CannotRunError("the module has no entry point")
        if any(entry.model == ExecutionModel.Kernel for entry in self.entries):
            raise CannotRunError("the interpreter runs shaders, and this is an OpenCL kernel")
        self.workgroup_size: Instruction | None = None
        for inst in module.globals:
            is_size = decoration_value(inst, Decoration.BuiltIn) == BuiltIn.WorkgroupSize
            if is_size and inst.op != Op.Variable:
                self.workgroup_size = inst
        self.sizes = self._sizes()
        self.usual_values = self._usual_values()
        # Constants move from the list to the table once a run has found that none can differ.
        self.other_constants = [
            inst
            for inst in module.globals
            if is_any_constant(inst.op) and inst.op != Op.ConstantNull
        ]
        self.fixed_values: dict[Instruction, Any] = {}
        self.tables: dict[Instruction, dict[int, int]] = {}  # their scalars, by dense address

    def _usual_values(self) -> dict[int, tuple[int, ...]]:
        """By SpecId. glslang gives a workgroup's size a default of 1, whatever the source says of
        another constant with that id."""
        found: dict[int, tuple[int, ...]] = {}
        widths = [
            mode.args[1]
            for mode in self.module.execution_modes
            if mode.literals[0] == ExecutionMode.LocalSizeId
        ]
        widths += self.workgroup_size.args[:1] if self.workgroup_size else []
        for inst in self.module.globals:
            spec_id = decoration_value(inst, Decoration.SpecId)
            if spec_id is not None and inst.op == Op.SpecConstant:
                default = literal_bits(inst.type, inst.literals)
                found[spec_id] = max((default,), found.get(spec_id, ()))
        for width in widths:
            spec_id = decoration_value(width, Decoration.SpecId)
            if spec_id is not None and found.get(spec_id) == (1,):
                found[spec_id] = _WORKGROUP_WIDTHS
        return found

    def _sizes(self) -> set[Instruction]:
        """The constants on which the size of an array or a workgroup depends."""
        module = self.module
        found = {inst.args[1] for inst in module.globals if inst.op == Op.TypeArray}
        for mode in module.execution_modes:
            if mode.literals[0] == ExecutionMode.LocalSizeId:
                found.update(mode.args[1:])
        for inst in reversed(module.globals):
            if inst in found or inst is self.workgroup_size:
                found.update(inst.args)
        return found

    def numbers(self) -> tuple[list[int], list[float]]:
        """The integers and floats that the module mentions, and so may test its inputs for."""
        integers: dict[int, None] = {}
        floats: dict[float, None] = {}
        for inst in self.module.instructions():
            if inst.op == Op.Switch:
                integers.update(dict.fromkeys(switch_cases(inst)))
            elif inst.op == Op.Constant and inst.type.op == Op.TypeInt:
                integers[signed(scalar_value(inst), inst.type.literals[0])] = None
            elif inst.op == Op.Constant and is_ieee(inst.type):
                value = to_float(scalar_value(inst), inst.type.literals[0])
                if math.isfinite(value) and abs(value) <= _LARGEST_DRAWN_FLOAT:
                    floats[value] = None
        return list(integers), list(floats)
