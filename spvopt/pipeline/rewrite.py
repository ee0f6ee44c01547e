"""Carrying out a plan in one of its two stages.

out vec4 a; ... a = v; use(a.x)    ->    out vec2 a; ... own = v; use(own.x); ... a = own.yw
in vec4 a; ... use(a.yw)           ->    in vec2 a; ... use(a.xy)
"""

from __future__ import annotations

import re

from spvopt.analysis.calls import CallGraph
from spvopt.ir.annotations import decorate, name_of, only, set_name
from spvopt.ir.builder import Builder
from spvopt.ir.core import Instruction, block_of
from spvopt.ir.debug_globals import forget_in_debug_information
from spvopt.ir.types import scalar_of
from spvopt.pipeline.homes import Homes, Mover, Place, redirect
from spvopt.pipeline.parts import Part
from spvopt.pipeline.plan import Piece, Plan
from spvopt.pipeline.stages import GEOMETRY
from spvopt.pipeline.varyings import Access, Side, Varying
from spvopt.pipeline.writes import EMITS
from spvopt.spec.enums import Decoration, StorageClass
from spvopt.spec.environments import VERSION_1_4
from spvopt.spec.opcodes import Op


def rewrite(plan: Plan) -> None:
    """The modules still need to be finished, and have code that is now unused."""
    names = _names(plan)
    for side in (plan.producer, plan.consumer):
        _Rewriter(plan, side).run(names)


def _names(plan: Plan) -> list[str]:
    """For each piece; empty where it keeps its variables' own.

    OpenGL ES matches varyings by name, so a new one is the same in both stages.
    """
    sides = plan.producer, plan.consumer
    taken = {name_of(inst) for side in sides for inst in side.module.globals}
    names: list[str] = []
    heirs: set[Part] = set()
    for piece in plan.pieces:
        ends = [
            side.scalars[slot] for side in sides for slot in piece.slots if slot in side.scalars
        ]
        parts = {piece.wholes.get(side) for side in sides} - {None} or {s.row for _, s in ends}
        roots = {varying.root for varying, _ in ends}
        written = [plan.producer.scalars[slot] for slot in piece.slots]
        if parts == roots and len({end for end, _ in written}) == 1 and heirs.isdisjoint(roots):
            heirs |= roots
            names.append("")
            continue
        whole = piece.wholes.get(plan.producer)
        sources = [whole.name] if whole else dict.fromkeys(scalar.name for _, scalar in written)
        wanted = "_".join(re.findall(r"[^\W_]+", " ".join(sources)))
        name, count = wanted if any(end.root.name for end, _ in written) else "", 1
        while name and name in taken:
            count += 1
            name = f"{wanted}_{count}"
        taken.add(name)
        names.append(name)
    return names


class _Rewriter:
    def __init__(self, plan: Plan, side: Side) -> None:
        self.plan = plan
        self.side = side
        self.module = side.module
        self.is_producer = side is plan.producer
        self.old = [
            varying
            for group in plan.groups
            for varying in (group.outputs if self.is_producer else group.inputs)
        ]
        self.homes = Homes()
        self.private = Homes()  # of outputs that are gathered first
        self.gathered: list[Part] = []
        self.heirs: dict[Instruction, list[Instruction]] = {}  # the new variables, by an old one

    def run(self, names: list[str]) -> None:
        plan, side = self.plan, self.side
        for piece, name in zip(plan.pieces, names, strict=True):
            if self.is_producer or not plan.read.isdisjoint(piece.slots):
                self._declare(piece, name)
        if not self.is_producer:
            self._find_substitutes()
        moves: dict[Instruction, tuple[Homes, Varying, Access]] = {}
        for varying in self.old:
            homes = self.homes
            if self.is_producer and plan.is_private(varying):
                if any(access.rest or not access.is_store for access in varying.accesses):
                    self._gather(varying.root, {a.part for a in varying.accesses if a.rest})
                    homes = self.private
            for access in varying.accesses:
                if access.inst.block is None:  # the initializer
                    access.inst.block = side.function.blocks[0]
                    access.inst.block.body.insert(0, access.inst)
                moves[access.inst] = homes, varying, access
        for block in dict.fromkeys(map(block_of, moves)):
            builder = Builder(self.module, block)
            for inst in builder.rebuild():
                if inst in moves:
                    redirect(builder, *moves[inst])
                builder.keep(inst)
        if self.gathered:
            self._copy_out()
        for varying in self.old:
            varying.variable.remove()
            for use in side.uses[varying.variable]:
                if use.inst not in moves:
                    use.inst.remove()
        side.entry.args = [arg for arg in side.entry.args if arg.forward is None]
        forget_in_debug_information(self.module)
        # Declared where their forerunners were, they leave a diff easy to read.
        ordered = [new for old in self.module.globals for new in [old, *self.heirs.get(old, [])]]
        self.module.globals[:] = dict.fromkeys(ordered)

    def _declare(self, piece: Piece, name: str) -> None:
        slot = next(s for s in piece.slots if self.is_producer or s in self.plan.read)
        varying, scalar = self.side.scalars[slot]
        whole = piece.wholes.get(self.side)
        types = self.module.types
        type = whole.type if whole else types.vector(scalar_of(scalar.type), len(piece.slots))
        held = type
        if varying.vertices is not None:
            held = types.get(Op.TypeArray, [type, varying.vertices.args[1]])
        variable = self._variable(self.side.storage, held)
        self.heirs.setdefault(varying.variable, []).append(variable)
        decorate(variable, Decoration.Location, (piece.start.location,))
        if piece.start.component:
            decorate(variable, Decoration.Component, (piece.start.component,))
        for kind, operands in sorted(scalar.qualifiers):
            decorate(variable, kind, operands)
        if name:
            set_name(variable, name)
        elif (whole or scalar.row) is varying.root:
            variable.names = varying.variable.names
            variable.decorations += only(varying.variable.decorations, Decoration.UserSemantic)
        if whole:
            self.homes.add_whole(whole, variable)
        else:
            self.homes.add_row(piece.slots, Place(variable, (), type))

    def _variable(self, storage: int, type: Instruction) -> Instruction:
        pointer = self.module.types.pointer(storage, type)
        variable = self.module.add_global(Instruction(Op.Variable, pointer, [], (storage,)))
        if storage != StorageClass.Private or self.module.version >= VERSION_1_4:
            self.side.entry.args.append(variable)
        return variable

    def _find_substitutes(self) -> None:
        for group in self.plan.staying:
            for varying in group.inputs:
                self.homes.add_whole(varying.root, varying.variable)
        self.homes.constants = self.plan.constants
        for copy, original in self.plan.copies.items():
            self.homes.lanes[copy] = self.homes.lanes[original]

    def _gather(self, part: Part, indexed: set[Part]) -> None:
        """Give each row a Private variable, so that it can be read and indexed as before."""
        if not part.is_row and part not in indexed:
            for member in part.members:
                self._gather(member, indexed)
            return
        variable = self._variable(StorageClass.Private, part.type)
        if part.has(Decoration.RelaxedPrecision):
            decorate(variable, Decoration.RelaxedPrecision)
        self.private.add_whole(part, variable)
        self.gathered.append(part)

    def _copy_out(self) -> None:
        """Wherever a vertex is complete."""
        function = self.side.function
        if self.side.stage.model != GEOMETRY:
            for block in function.blocks:
                if block.terminator.op == Op.Return:
                    self._copy(Builder(self.module, block).at(block.terminator))
            return
        for caller in CallGraph(self.module).reachable_from([function]):
            for block in caller.blocks:
                builder = Builder(self.module, block)
                for inst in builder.rebuild():
                    if inst.op in EMITS:
                        self._copy(builder.at(inst))
                    builder.keep(inst)

    def _copy(self, builder: Builder) -> None:
        source, target = Mover(builder, self.private), Mover(builder, self.homes)
        for part in self.gathered:
            if target.has_home(part):
                target.store(part, [], source.load(part, [], part.type))
