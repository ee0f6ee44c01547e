"""The state of a run: what a group of invocations shares, and what each has to itself."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Final, NamedTuple, TypeAlias, TypeVar

from spvopt.analysis.locations import data_type_of
from spvopt.evaluate.values import UNDEFINED, scalars_of
from spvopt.interpret.constants import Constants
from spvopt.interpret.group import Group
from spvopt.interpret.inputs import Inputs
from spvopt.interpret.interface import Interface, Neighbour, built_in_address, place_variable
from spvopt.interpret.layouts import Layout, Layouts, Row
from spvopt.interpret.memory import (
    PHYSICAL,
    WORKGROUP,
    Borrowed,
    Buffer,
    DeviceMemory,
    Nowhere,
    Pointer,
    Region,
    Visible,
)
from spvopt.interpret.program import Entry, Program
from spvopt.interpret.rounding import Nudger, Nudges
from spvopt.interpret.stops import CannotRunError, UndefinedBehaviourError
from spvopt.ir.annotations import decoration_value, describe, name_of
from spvopt.ir.core import NOTHING, Block, Instruction
from spvopt.ir.types import pointee_of
from spvopt.spec.classes import enumerant_name
from spvopt.spec.enums import Decoration, ExecutionModel, StorageClass
from spvopt.spec.opcodes import Op

STEP_LIMIT: Final = 2_000_000
PUSH_CONSTANTS: Final = "push constants"
OUT_OF_BOUNDS: Final = "out of bounds"  # a hazard

PRIVATE_STORAGE: Final = (
    StorageClass.Function, StorageClass.Private, StorageClass.RayPayloadKHR,
    StorageClass.CallableDataKHR, StorageClass.HitObjectAttributeNV,
    StorageClass.HitObjectAttributeEXT,
)  # fmt: skip
_PAYLOADS: Final = {
    StorageClass.IncomingRayPayloadKHR: "ray payload",
    StorageClass.IncomingCallableDataKHR: "callable data",
    StorageClass.HitAttributeKHR: "hit attributes",
}
_SEEN_WITHOUT_USE: Final = (StorageClass.Output, StorageClass.Workgroup)
_V = TypeVar("_V", bound=Visible)


@dataclass(frozen=True)
class Conduct:
    """How a run treats what SPIR-V leaves open."""

    step_limit: int = STEP_LIMIT
    cooperating: bool = False  # invocations depend on each other, so all of them run
    whole_group: bool = False  # all of a workgroup runs in any case
    samples: bool = False  # a few of a large workgroup run, even if they cooperate
    lanes: int = 1  # how many neighbours run together, at least
    finite_math: bool = (
        False  # the infinities and NaNs that a rewrite may assume away are undefined
    )
    fast_math: bool = False
    guesses_branches: bool = False  # a branch on an undefined value goes on, either way
    survives_bad_writes: bool = False
    nudges: Nudges | None = None
    backwards: bool = False  # the last invocation goes first


class Stop(NamedTuple):
    """Where a run ended early."""

    values: Invocation
    inst: Instruction
    loop: Block | None  # the one around it that has run longest


class Execution:
    """One run of one entry point. Afterwards, `visible` and `events` are what it did."""

    def __init__(self, program: Program, entry: Entry, inputs: Inputs, conduct: Conduct) -> None:
        self.program = program
        self.entry = entry
        self.inputs = inputs
        self.conduct = conduct
        self.nudger = None if conduct.nudges is None else Nudger(conduct.nudges)
        self.constants = Constants(program, inputs)
        self.layouts = self.constants.layouts
        self.group = Group(program, entry, self.constants, inputs)
        self.members = self.group.members(
            conduct.cooperating, conduct.whole_group, conduct.lanes, conduct.samples
        )
        self.is_sample = conduct.cooperating and len(self.members) < self.group.count
        self.invocations: list[Invocation] = []
        self.reached: set[Block] = set()
        self.repeated: set[Block] = set()  # the loops that went round twice
        self.stop: Stop | None = None
        self.steps = 0
        self.visible: dict[Hashable, Visible] = {}
        self.events: dict[int, list[str]] = {}  # by invocation
        self.bad_accesses: dict[str, None] = {}
        # What another module may do only if this one does: by kind, the first of each.
        self.hazards: dict[Hashable, str] = {}
        self.extents: dict[tuple[Hashable, int], int] = {}  # of each buffer that it touched
        self.broken_quad = ""
        # Whether arithmetic overflowed or underflowed, which --fast-math may newly bring about.
        self.watches_range = conduct.fast_math and not conduct.finite_math
        self.left_range = False
        self._shared: dict[Instruction, Pointer] = {}
        self._workgroup_blocks = Buffer(
            WORKGROUP, "workgroup memory", inputs if self.is_sample else None
        )

    def steps_of_whole_group(self) -> int:
        return self.steps * self.group.count // len(self.members)

    def shared_sizes(self) -> list[int]:
        """The scalars in each Workgroup variable that it used."""
        used = self._shared.items()
        return sorted(p.layout.scalars for v, p in used if v.literals[0] == StorageClass.Workgroup)

    def note_extents(self) -> None:
        for key, region in self.visible.items():
            if isinstance(region, Buffer) and key != PUSH_CONSTANTS:
                self.extents.update({(key, at): end for at, end in region.extents().items()})

    def region(self, kind: type[_V], key: Hashable, name: str, filled: bool = True) -> _V:
        if key not in self.visible:
            self.visible[key] = kind(key, name, self.inputs if filled else None)
        region = self.visible[key]
        if not isinstance(region, kind):
            raise CannotRunError(f"{name} is declared as two kinds of resource")
        return region

    def fill(self, pointer: Pointer, constant: Instruction) -> bool:
        """Store a constant at once, if it can be: compilers copy a table to index it."""
        program = self.program
        if (
            pointer.address
            or pointer.region.variable is None
            or constant not in program.fixed_values
        ):
            return False
        if constant not in program.tables:
            program.tables[constant] = dict(enumerate(scalars_of(program.fixed_values[constant])))
        pointer.region.cells.update(program.tables[constant])
        self.steps += pointer.layout.scalars >> 6
        return True

    def nowhere(self, reason: str, layout: Layout) -> Pointer:
        return Pointer(Nowhere(reason, self._report), 0, layout)

    def _report(self, access: str, writes: bool) -> None:
        self.bad_accesses[access] = None
        self.hazards.setdefault(OUT_OF_BOUNDS, access)
        if writes and not self.conduct.survives_bad_writes:
            raise UndefinedBehaviourError(f"it {access}")

    def pointer_at(self, address: int, type: Instruction) -> Pointer:
        """The pointer that a number, a null or an undefined value stands for."""
        pointee = pointee_of(type)
        layout = Layout(type) if pointee is NOTHING else self.layouts.explicit(pointee)
        if address == UNDEFINED or type.literals[0] != StorageClass.PhysicalStorageBuffer:
            return self.nowhere("through a null or undefined pointer", layout)
        return Pointer(self.region(DeviceMemory, PHYSICAL, "device memory"), address, layout)

    def shared(self, variable: Instruction) -> Pointer:
        if variable not in self._shared:
            self._shared[variable] = self._declare(variable)
        return self._shared[variable]

    def _declare(self, variable: Instruction) -> Pointer:
        storage, type = variable.literals[0], data_type_of(variable)
        if storage == StorageClass.Workgroup:
            if type.has(Decoration.Block):  # all such blocks overlap
                pointer = Pointer(self._workgroup_blocks, 0, self.layouts.explicit(type))
            else:
                region = Borrowed(variable, self.inputs) if self.is_sample else Region(variable)
                pointer = Pointer(region, 0, self.layouts.dense(type))
            initialize(variable, pointer, self, self.constants)
            return pointer
        if storage == StorageClass.TaskPayloadWorkgroupEXT:
            payload = self.region(Visible, "task payload", "task payload", self._receives_tasks())
            return view(variable, payload, 0, self.layouts.dense(type))
        if storage == StorageClass.Output:
            outputs = self.region(Interface, "outputs", "output", False)
            pointer = view(variable, outputs, *self.place(variable))
            initialize(variable, pointer, self, self.constants)
            return pointer
        if storage == StorageClass.UniformConstant:
            if variable.has(Decoration.BuiltIn):
                raise CannotRunError("the interpreter lacks descriptor heaps")
            key, name = binding_of(variable)
            handles = self.region(Visible, ("handles", key), name)
            return view(variable, handles, 0, self.layouts.dense(type))
        return self._buffer(variable, storage, type)

    def _receives_tasks(self) -> bool:
        return self.entry.model == ExecutionModel.MeshEXT

    def place(self, variable: Instruction) -> tuple[int, Layout]:
        return place_variable(variable, self.entry.model, self.layouts)

    def _buffer(self, variable: Instruction, storage: int, type: Instruction) -> Pointer:
        key: Hashable
        if storage == StorageClass.PushConstant:
            key = name = PUSH_CONSTANTS
        elif storage == StorageClass.ShaderRecordBufferKHR:
            key = name = "shader record"
        elif storage not in (StorageClass.Uniform, StorageClass.StorageBuffer):
            storage_name = enumerant_name("StorageClass", storage)
            raise CannotRunError(f"the interpreter lacks the storage class {storage_name}")
        elif self.inputs.aliased and self.inputs.may_alias and variable.has(Decoration.Aliased):
            key = name = "aliased buffers"
        else:
            key, name = binding_of(variable)
        return view(variable, self.region(Buffer, key, name), 0, buffer_layout(type, self.layouts))


def buffer_layout(type: Instruction, layouts: Layouts) -> Layout:
    return Layout(type) if type is NOTHING else _spaced(layouts.explicit(type))


def _spaced(layout: Layout) -> Layout:
    """Arrays around a block are of descriptors."""
    if not isinstance(layout, Row):
        return layout
    element = _spaced(layout.element)
    stride = element.size if isinstance(element, Row) else Buffer.SPACING
    return Row(layout.type, element, layout.count, stride)


def binding_of(variable: Instruction) -> tuple[Hashable, str]:
    binding = decoration_value(variable, Decoration.Binding)
    if binding is not None:
        descriptor_set = decoration_value(variable, Decoration.DescriptorSet) or 0
        return (descriptor_set, binding), f"set {descriptor_set}, binding {binding}"
    location = decoration_value(variable, Decoration.Location)
    if location is not None:
        return ("uniform", location), f"uniform location {location}"
    if name := name_of(variable):  # as OpenGL matches it
        return ("named", name), "no binding"
    raise CannotRunError(f"{describe(variable)} has neither a binding nor a name to match it by")


def view(variable: Instruction, region: Visible, address: int, layout: Layout) -> Pointer:
    region.views.append((name_of(variable), address, layout))
    return Pointer(region, address, layout)


def initialize(
    variable: Instruction, pointer: Pointer, execution: Execution, values: dict[Instruction, Any]
) -> None:
    position = int(variable.op == Op.UntypedVariableKHR)
    if len(variable.args) > position:
        source = variable.args[position]
        if not execution.fill(pointer, source):
            pointer.store(values[source])


class Invocation(dict[Instruction, Any]):
    """The value of each instruction. Shaders do not recurse, so one table serves all calls."""

    def __init__(self, execution: Execution, index: int) -> None:
        super().__init__()
        self.execution = execution
        self.index = index
        self.is_helper = False
        self.events = execution.events[index] = []
        self.has_quad = True  # at the last instruction that needed one
        self.volatile: list[tuple[str, Hashable, int, str]] = []  # verb, region, address and name
        self._inputs: Interface | None = None
        for variable in execution.entry.interface:
            if variable.args and variable.literals[0] in _SEEN_WITHOUT_USE:
                self[variable] = self._variable(variable)  # its initializer is a write

    def __missing__(self, inst: Instruction) -> Any:
        is_variable = inst.op in (Op.Variable, Op.UntypedVariableKHR)
        value = self[inst] = self._variable(inst) if is_variable else self.execution.constants[inst]
        return value

    def pointer(self, inst: Instruction) -> Pointer:
        value = self[inst]
        return value if isinstance(value, Pointer) else self.execution.pointer_at(value, inst.type)

    def store(self, pointer: Pointer, value: Any) -> None:
        """A helper invocation's writes to buffers and images have no effect."""
        region = pointer.region
        if not (self.is_helper and isinstance(region, Visible) and region.inputs is not None):
            pointer.store(value)

    def blank(self, type: Instruction) -> Any:
        return self.execution.layouts.dense(type).filled(UNDEFINED)

    def own(self, name: str) -> str:
        """What a message calls something of this invocation's."""
        return f"{name} of invocation {self.index}" if self.index else name

    def outputs(self) -> Interface:
        if self.execution.group.shares_outputs:
            return self.execution.region(Interface, "outputs", "output", False)
        return self.execution.region(Interface, ("outputs", self.index), self.own("output"), False)

    def record(self, event: str, operands: Sequence[tuple[Layout, Any]] = ()) -> None:
        """Note something that the outside sees happen."""
        key, name = ("event", self.index, len(self.events)), self.own(event)
        self.events.append(event)
        region = self.execution.region(Visible, key, f"{name}, event {len(self.events)}", False)
        address = 0
        for position, (layout, value) in enumerate(operands):
            region.views.append((f"operand {position + 1}", address, layout))
            Pointer(region, address, layout).store(value)
            address += layout.size

    def local(self, variable: Instruction) -> Pointer:
        layout = self.execution.layouts.dense(data_type_of(variable))
        pointer = Pointer(Region(variable), 0, layout)
        if variable.args:
            initialize(variable, pointer, self.execution, self)
        return pointer

    def _variable(self, variable: Instruction) -> Pointer:
        execution, storage = self.execution, variable.literals[0]
        if storage in PRIVATE_STORAGE:
            return self.local(variable)
        if storage in _PAYLOADS:
            name = _PAYLOADS[storage]
            payload = execution.region(Visible, (name, self.index), self.own(name))
            return view(variable, payload, 0, execution.layouts.dense(data_type_of(variable)))
        if storage == StorageClass.Input:
            return view(variable, self.inputs(), *execution.place(variable))
        if storage != StorageClass.Output or execution.group.shares_outputs:
            return execution.shared(variable)
        pointer = view(variable, self.outputs(), *execution.place(variable))
        initialize(variable, pointer, self.execution, self)
        return pointer

    def inputs(self) -> Interface:
        execution = self.execution
        if self._inputs is None:
            inputs, group = execution.inputs, execution.group
            key = ("inputs", 0 if group.shares_outputs else self.index)
            self._inputs = Interface(key, "input", inputs)
            if (
                self.index
                and inputs.is_coherent
                and execution.entry.model == ExecutionModel.Fragment
            ):
                self._inputs = Neighbour(("inputs", 0), "input", inputs)
                self._inputs.lane = self.index
            for built_in, lanes in {**group.built_ins(self.index), **inputs.built_ins}.items():
                self._inputs.cells.update(enumerate(lanes, built_in_address(built_in)))
        return self._inputs


# Carries out an instruction and returns its value, if it has one.
Handler: TypeAlias = Callable[[Instruction, Invocation], Any]
