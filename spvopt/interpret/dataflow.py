"""Which instructions an entry point's values come from, through memory and calls."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Final, TypeAlias, cast

from spvopt.analysis.calls import callee_of
from spvopt.analysis.flow import innermost_loop
from spvopt.analysis.locations import data_type_of, is_variable, root_of
from spvopt.evaluate.operations import can_evaluate
from spvopt.interpret import stages
from spvopt.interpret.code import is_inert
from spvopt.interpret.memory import PHYSICAL, WORKGROUP
from spvopt.interpret.program import Entry
from spvopt.interpret.state import PRIVATE_STORAGE, binding_of
from spvopt.ir.annotations import describe
from spvopt.ir.core import NOTHING, Block, Function, Instruction
from spvopt.ir.types import OWN_MEMORY, is_pointer, nested_types, pointee_of, scalar_of, storage_of
from spvopt.spec.classes import is_any_constant, is_return, is_type, opcode_name
from spvopt.spec.enums import Decoration, StorageClass
from spvopt.spec.opcodes import Glsl, Op
from spvopt.spec.properties import ADDRESS, ATOMIC, has

# Where a value comes from, and the block that must run for it to come from there.
Source: TypeAlias = tuple[Instruction, Block | None]

CHOICES: Final = (Op.BranchConditional, Op.Switch)
_WRITE_FIRST_OPERAND: Final = (
    Op.Store, Op.CopyMemory, Op.CooperativeMatrixStoreKHR, Op.CooperativeMatrixStoreTensorNV,
)  # fmt: skip
_PASS_VALUES_ON: Final = (
    Op.Load, Op.Store, Op.CopyMemory, Op.Phi, Op.FunctionCall, Op.Undef, Glsl.Modf, Glsl.Frexp,
    Op.FunctionParameter, *CHOICES,
)  # fmt: skip
_BOUND_THEIR_RESULT: Final = (Op.BitwiseAnd, Op.BitFieldUExtract, Op.UMod, Op.ShiftRightLogical)


class Dataflow:
    """A variable's sources are the instructions that write to it, wherever and whichever part."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.sources: dict[Instruction, list[Source]] = {}
        self.effects: list[Instruction] = []  # what the outside sees
        self.choices: list[Instruction] = []  # conditional branches and switches
        self._owners: dict[Block, Function] = {}
        self._roots: dict[Instruction, list[Instruction]] = {}
        blocks = []
        for function in entry.functions:
            self._owners.update(dict.fromkeys(function.blocks, function))
            blocks += [block for block in function.blocks if block.reachable]
        code = [inst for block in blocks for inst in block.instructions() if not is_inert(inst)]
        returns: dict[Instruction, list[Source]] = {function: [] for function in entry.functions}
        for block in blocks:
            if block.terminator.op == Op.ReturnValue:
                returns[self._owners[block]].append((block.terminator.args[0], block))
        for inst in code:
            self._link(inst, returns)
        for inst in code:
            self._classify(inst)
        for found in list(self.sources.values()):
            self._link_globals([source for source, _ in found])
        variables = [variable for function in entry.functions for variable in function.variables]
        types = {inst.type: None for inst in (*self.sources, *variables)}
        pointees = [pointee_of(type) if is_pointer(type) else type for type in types]
        arrays = [
            each for type in pointees for each in nested_types(type) if each.op == Op.TypeArray
        ]
        self._link_globals([array.args[1] for array in arrays])
        self.users: dict[Instruction, list[Source]] = {}
        for user, found in self.sources.items():
            for source, via in found:
                self.users.setdefault(source, []).append((user, via))

    def function_of(self, block: Block) -> Function:
        return self._owners[block]

    def _link(self, inst: Instruction, returns: dict[Instruction, list[Source]]) -> None:
        found = self.sources.setdefault(inst, [])
        if inst.op == Op.Phi:
            edges = zip(inst.args[::2], cast("list[Block]", inst.args[1::2]), strict=True)
            found += [edge for edge in edges if edge[1].reachable]
        elif inst.op == Op.FunctionCall:
            found += returns[callee_of(inst)]
            for parameter, argument in zip(callee_of(inst).parameters, inst.args[1:], strict=True):
                self.sources.setdefault(parameter, []).append((argument, inst.block))
        else:
            for arg in inst.args:
                if isinstance(arg, Function):
                    found += returns[arg]
                    for parameter in arg.parameters:
                        self.sources.setdefault(parameter, []).append((inst, inst.block))
                elif arg.type is not NOTHING and not is_type(arg.op):
                    found.append((arg, inst.block))

    def _link_globals(self, pending: list[Instruction]) -> None:
        while pending:
            inst = pending.pop()
            if inst not in self.sources:
                operands = [arg for arg in inst.args if not is_type(arg.op)]
                self.sources[inst] = [(arg, None) for arg in operands]
                pending += operands

    def _classify(self, inst: Instruction) -> None:
        block = cast(Block, inst.block)
        is_effect = inst.op == Op.ImageWrite or inst.op in stages.EVENTS
        if inst.op in CHOICES:
            self.choices.append(inst)
        elif inst is block.terminator:
            is_effect = inst.op not in (Op.Branch, Op.Unreachable) and not is_return(inst.op)
        for pointer in _written_by(inst):
            for root in self.roots(pointer):
                if is_variable(root) and root.literals[0] in (
                    *PRIVATE_STORAGE,
                    StorageClass.Workgroup,
                ):
                    self._link_globals([root])
                    self.sources[root].append((inst, block))
                else:
                    is_effect = True
        if is_effect:
            self.effects.append(inst)

    def target_of(self, effect: Instruction) -> str:
        """A name for what it affects. Views of one binding share theirs."""
        root = next((root for each in _written_by(effect)[:1] for root in self.roots(each)), None)
        if root is None or not is_variable(root) or effect.op in stages.EVENTS:
            return "device memory" if effect.op == Op.Store else opcode_name(effect.op)
        return binding_of(root)[1] if root.has(Decoration.Binding) else describe(root)

    def roots(self, pointer: Instruction) -> list[Instruction]:
        """The variables that it may lead into, and the pointers whose origin is unknown."""
        start = root_of(pointer)
        if start not in self._roots:
            seen, found = [start], []
            for each in seen:
                if each.op in (Op.FunctionParameter, Op.Phi, Op.Select, Op.FunctionCall):
                    origins = [s for s, _ in self.sources.get(each, ()) if is_pointer(s.type)]
                    seen += [
                        root for root in dict.fromkeys(map(root_of, origins)) if root not in seen
                    ]
                else:
                    found.append(each)
            self._roots[start] = found
        return self._roots[start]

    def slice(
        self, starts: Iterable[Instruction], follows: Callable[[Instruction, Block | None], bool]
    ) -> dict[Instruction, None]:
        """These instructions, and all that they come from by the sources that `follows` accepts."""
        found = dict.fromkeys(starts)
        pending = list(found)
        while pending:
            for source, via in self.sources[pending.pop()]:
                if source not in found and follows(source, via):
                    found[source] = None
                    pending.append(source)
        return found

    def exits(self, header: Block) -> list[Instruction]:
        """The choices that may leave a loop, at once or after one more block."""
        merge = header.merge_block()
        return [
            block.terminator
            for block in self.entry.loops[header]
            if block.reachable
            and block.terminator.op in CHOICES
            and any(each is merge or each.successors == [merge] for each in block.successors)
        ]

    def varying(
        self,
        fixed: Callable[[Instruction], bool],
        possible: set[Block] | None = None,
        unknown: Iterable[Block] = (),
    ) -> set[Instruction]:
        """The instructions that depend on inputs, other than `fixed` ones, if only the `possible`
        blocks run. So does what comes by way of an `unknown` block."""
        unknown = set(unknown)
        pending = [
            inst
            for inst, found in self.sources.items()
            if _is_input(inst) or (unknown and any(via in unknown for _, via in found))
        ]
        loops = {exit: header for header in self.entry.loops for exit in self.exits(header)}
        found: set[Instruction] = set()
        while pending:
            inst = pending.pop()
            if inst in found or fixed(inst):
                continue
            found.add(inst)
            users = self.users.get(inst, ())
            pending += [u for u, via in users if possible is None or via is None or via in possible]
            if inst in loops:  # what a loop carries depends on how often it runs
                header = loops[inst]
                blocks = [b for b in self.entry.loops[header] if innermost_loop(b) is header]
                stores = [i for b in blocks if b.reachable for i in b.body if i.op == Op.Store]
                pending += [*header.phis, *stores]
        return found

    def payloads(self) -> set[Hashable]:
        """The regions of bulk data whose integers reach no index or branch at their full size."""

        def is_large(source: Instruction, _: Block | None) -> bool:
            type = scalar_of(source.type)
            is_small = type.op == Op.TypeFloat or (type.op == Op.TypeInt and type.literals[0] < 32)
            return not is_small and source.op not in _BOUND_THEIR_RESULT

        chains = [inst for inst in self.sources if has(inst.op, ADDRESS)]
        indexes = [index for chain in chains for index in chain.args[1:] if index in self.sources]
        starts = [
            index for index in indexes if not is_pointer(index.type) and is_large(index, None)
        ]
        steering = self.slice([*self.choices, *starts], is_large)
        return _regions(self.sources) - _regions(steering)


def _regions(instructions: Iterable[Instruction]) -> set[Hashable]:
    found: set[Hashable] = set()
    for inst in instructions:
        if is_pointer(inst.type) and storage_of(inst.type) == StorageClass.PhysicalStorageBuffer:
            found.add(PHYSICAL)
        elif is_variable(inst) and inst.literals[0] == StorageClass.Workgroup:
            found.add(WORKGROUP)
        elif is_variable(inst) and inst.has(Decoration.Binding):
            if any(type.op == Op.TypeRuntimeArray for type in nested_types(data_type_of(inst))):
                found.add(binding_of(inst)[0])
    return found


def _written_by(inst: Instruction) -> list[Instruction]:
    if inst.op in _WRITE_FIRST_OPERAND or (has(inst.op, ATOMIC) and inst.op != Op.AtomicLoad):
        return inst.args[:1]
    if inst.op in (Glsl.Modf, Glsl.Frexp):
        return inst.args[1:]
    if inst.op in stages.HANDLERS and (inst.type is NOTHING or inst.op == Op.RayQueryProceedKHR):
        return [arg for arg in inst.args if is_pointer(arg.type)]
    return []


def _is_input(inst: Instruction) -> bool:
    if is_variable(inst):
        return inst.literals[0] not in OWN_MEMORY
    if is_any_constant(inst.op):
        return inst.has(Decoration.SpecId)
    return not (can_evaluate(inst.op) or inst.op in _PASS_VALUES_ON or has(inst.op, ADDRESS))
