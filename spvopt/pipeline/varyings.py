"""The inputs or the outputs of a stage, and how its code accesses them."""

from __future__ import annotations

from typing import Final, NamedTuple

from spvopt.analysis.calls import entry_function
from spvopt.analysis.locations import data_type_of, has_decoration_within, is_variable
from spvopt.analysis.permissions import Permissions
from spvopt.errors import Error
from spvopt.ir.annotations import describe
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import NOTHING, Instruction
from spvopt.ir.debug import debug_kind
from spvopt.ir.float_policy import STRICT
from spvopt.ir.module import Module
from spvopt.ir.types import is_scalar, member_count, nested_types, pointee_of
from spvopt.pipeline.parts import QUALIFIERS, Part, Slot, lay_out
from spvopt.pipeline.stages import CONTROL, EVALUATION, FRAGMENT, GEOMETRY, Stage
from spvopt.spec.enums import Decoration, MemoryAccess, StorageClass
from spvopt.spec.opcodes import Glsl, Op

INTERPOLATIONS: Final = (
    Glsl.InterpolateAtCentroid,
    Glsl.InterpolateAtSample,
    Glsl.InterpolateAtOffset,
)
_CHAINS: Final = (Op.AccessChain, Op.InBoundsAccessChain, Op.CopyObject)
# Any other decoration pins a varying. Offset, for one, marks it for transform feedback.
_UNDERSTOOD: Final = {
    *QUALIFIERS, Decoration.Location, Decoration.Component, Decoration.Block,
    Decoration.UserSemantic, Decoration.XfbBuffer, Decoration.XfbStride,
}  # fmt: skip
_MOST_COPIED_VERTICES: Final = 32


class Use(NamedTuple):
    """An instruction that is given a pointer into a variable, and the indexes that lead there."""

    inst: Instruction
    indexes: list[Instruction]


class Access(NamedTuple):
    """A load, a store or an interpolation."""

    inst: Instruction
    vertex: Instruction | None  # None for all of them, or if the varying is not per vertex
    part: Part  # as far as constant indexes lead
    rest: list[Instruction]  # the indexes from there on

    @property
    def is_store(self) -> bool:
        return self.inst.op == Op.Store


class Varying:
    """An input or output variable that is no built-in."""

    def __init__(self, variable: Instruction, is_per_vertex: bool) -> None:
        self.variable = variable
        type = data_type_of(variable)
        # Its array of vertices, which takes no locations.
        self.vertices = type if is_per_vertex and type.op == Op.TypeArray else None
        self.root = lay_out(variable, type if self.vertices is None else type.args[0])
        self.accesses: list[Access] = []  # in the order of the code
        self.is_used = False
        self.is_pinned = False  # it stays as it is, read or not
        self.is_indivisible = False  # it stays as it is, or goes entirely

    @property
    def has_open_length(self) -> bool:
        return any(
            part.type.op == Op.TypeArray and member_count(part.type) < 0
            for part in self.root.walk()
        )


class Side:
    """One stage's half of a boundary."""

    def __init__(self, stage: Stage, module: Module, storage: int) -> None:
        self.stage = stage
        self.module = module
        self.storage = storage
        self.entry = stage.entry_in(module)
        self.function = entry_function(self.entry)
        listed = [
            arg for arg in dict.fromkeys(self.entry.args[1:])
            if is_variable(arg) and arg.literals[0] == storage
        ]  # fmt: skip
        # The variables of which something else than `uses` may see the contents.
        self.escaping = {
            arg for other in module.entry_points if other is not self.entry for arg in other.args
        }
        self.uses: dict[Instruction, list[Use]] = {variable: [] for variable in listed}
        self._find_uses()
        self.built_ins = [v for v in listed if has_decoration_within(v, Decoration.BuiltIn)]
        try:
            self.varyings = [self._varying(v) for v in listed if v not in self.built_ins]
        except Error as error:
            raise Error(f"{stage.path}: {error}") from None
        self.scalars: dict[Slot, tuple[Varying, Part]] = {}
        for varying in self.varyings:
            for scalar in varying.root.scalars():
                other, _ = self.scalars.setdefault(scalar.slots[0], (varying, scalar))
                if other is not varying:
                    both = f"{describe(other.variable)} and {describe(varying.variable)}"
                    location = scalar.slots[0].location
                    raise Error(f"{stage.path}: {both} overlap at location {location}")

    def is_per_vertex(self, variable: Instruction) -> bool:
        if has_decoration_within(variable, Decoration.Patch):
            return False
        if self.storage == StorageClass.Output:
            return self.stage.shares_outputs
        is_arrayed = self.stage.model in (CONTROL, EVALUATION, GEOMETRY)
        return is_arrayed or has_decoration_within(variable, Decoration.PerVertexKHR)

    def _find_uses(self) -> None:
        paths: dict[Instruction, tuple[Instruction, list[Instruction]]] = {
            variable: (variable, []) for variable in self.uses
        }
        code = [inst for function in self.module.functions for inst in function.instructions()]
        for inst in code:
            if inst.op in _CHAINS and inst.args[0] in paths:
                variable, indexes = paths[inst.args[0]]
                paths[inst] = variable, indexes + inst.args[1:]
        for inst in self.module.globals + code:
            for at, arg in enumerate(inst.args):
                if arg in paths and debug_kind(inst) < 0:
                    variable, indexes = paths[arg]
                    if at > 0 or not (inst in paths or _is_plain_access(inst)):
                        self.escaping.add(variable)
                    else:
                        self.uses[variable].append(Use(inst, indexes))

    def _varying(self, variable: Instruction) -> Varying:
        varying = Varying(variable, self.is_per_vertex(variable))
        types = nested_types(data_type_of(variable))
        kinds = {each.kind for holder in [variable, *types] for each in holder.decorations}
        varying.is_pinned = (
            variable in self.escaping
            or variable.op != Op.Variable
            or not kinds <= _UNDERSTOOD
            or (Decoration.Sample in kinds and self.stage.model == FRAGMENT)
            or not varying.root.slots
            or (bool(variable.args) and self.stage.shares_outputs)
        )
        uses = [use for use in self.uses[variable] if use.inst.op not in _CHAINS]
        varying.is_used = bool(uses) or variable in self.escaping
        if variable.args and not varying.is_pinned:
            # Its initializer, as a store that is in no block yet.
            uses.insert(0, Use(Instruction(Op.Store, NOTHING, [variable, variable.args[0]]), []))
        varying.accesses = [_access(varying, use) for use in uses]
        varying.is_indivisible = (
            varying.has_open_length
            or not Permissions(self.module, STRICT).can_compute(varying.root.type)
            or not all(is_scalar(scalar.type) for scalar in varying.root.scalars())
            or not all(_can_redirect(varying, access) for access in varying.accesses)
        )
        return varying


def _is_plain_access(inst: Instruction) -> bool:
    if inst.op not in (Op.Load, Op.Store):
        return inst.op in INTERPOLATIONS
    moved = inst.type if inst.op == Op.Load else inst.args[1].type
    is_volatile = inst.literals and inst.literals[0] & MemoryAccess.Volatile
    return moved is pointee_of(inst.args[0].type) and not is_volatile


def _access(varying: Varying, use: Use) -> Access:
    part, rest, vertex = varying.root, use.indexes, None
    if varying.vertices is not None and rest:
        vertex, rest = rest[0], rest[1:]
    while rest and 0 <= scalar_value(rest[0]) < len(part.members):
        part, rest = part.members[scalar_value(rest[0])], rest[1:]
    return Access(use.inst, vertex, part, rest)


def _can_redirect(varying: Varying, access: Access) -> bool:
    """Whether it can be made an access to other variables."""
    if varying.vertices is not None and access.vertex is None:
        return 0 < member_count(varying.vertices) <= _MOST_COPIED_VERTICES
    return not access.rest or all(
        each.kind == Decoration.RelaxedPrecision
        for type in nested_types(access.part.type)
        for each in type.decorations
    )
