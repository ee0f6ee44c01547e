"""Making the types of pointers follow the variables that they come from."""

from __future__ import annotations

from spvopt.analysis.calls import callee_of, is_exported
from spvopt.analysis.descriptors import code_of, is_opaque
from spvopt.analysis.uses import users_in
from spvopt.hints import Final
from spvopt.ir.builder import Builder
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import NOTHING, Function, Instruction
from spvopt.ir.module import Module
from spvopt.ir.splice import Splicer
from spvopt.ir.types import (
    is_aggregate,
    is_pointer,
    member_count,
    member_type,
    pointee_of,
    storage_of,
)
from spvopt.passes.context import Context
from spvopt.spec.classes import is_access_chain
from spvopt.spec.enums import StorageClass
from spvopt.spec.environments import VERSION_1_4
from spvopt.spec.opcodes import Op

_UNTYPED_CHAINS: Final = (
    Op.UntypedAccessChainKHR,
    Op.UntypedInBoundsAccessChainKHR,
    Op.UntypedPtrAccessChainKHR,
    Op.UntypedInBoundsPtrAccessChainKHR,
)
# A phi, a local or a parameter whose sources disagree has no right type: stop following them.
_MOST_CHANGES: Final = 4


def fix_storage_class(module: Module, context: Context) -> bool:
    """
    %v = OpVariable %ptr_Workgroup_S           %v = OpVariable %ptr_Workgroup_S
    %p = OpAccessChain %ptr_Function_f %v  ->  %p = OpAccessChain %ptr_Workgroup_f %v
    """
    retyper = _Retyper(module)
    return retyper.run(retyper.code)


class _Retyper:
    """Pointers and handles take the type of their source. Data is converted where it must fit."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.code = code_of(module)
        self.users: dict[Instruction, list[Instruction]] | None = None
        self.changes: dict[Instruction, int] = {}
        self.pending: list[Instruction] = []
        self.splicer = Splicer(module)

    def users_of(self, value: Instruction) -> list[Instruction]:
        if self.users is None:
            self.users = users_in(self.code)
        return self.users.get(value, [])

    def run(self, suspects: list[Instruction]) -> bool:
        self.pending = suspects.copy()
        for inst in self.pending:  # grows as types change
            self._visit(inst)
        changed = False
        for inst in dict.fromkeys(self.pending) if self.changes else self.pending:
            changed |= self._reconcile(inst)
        if self.changes:
            for function in self.module.functions:
                self._reconcile_signature(function)
        return self.splicer.finish() or changed or bool(self.changes)

    def _retype(self, inst: Instruction, type: Instruction) -> None:
        if type is not inst.type and type is not NOTHING:
            inst.type = type
            self.changes[inst] = self.changes.get(inst, 0) + 1
            self.pending += self.users_of(inst)

    def _adopt(self, meeting: Instruction, type: Instruction) -> None:
        if self.changes.get(meeting, 0) < _MOST_CHANGES:
            self._retype(meeting, type)

    def _visit(self, inst: Instruction) -> None:
        op, args = inst.op, inst.args
        if op == Op.Load:
            if _differ(inst.type, pointee_of(args[0].type)):
                self._retype(inst, pointee_of(args[0].type))
        elif op == Op.Store:
            if _is_reference(args[1].type) and _differ(args[1].type, pointee_of(args[0].type)):
                self._retype_holder(args[0], args[1].type)
        elif is_access_chain(op):
            self._visit_chain(inst, args[0], 1)
        elif op in (Op.PtrAccessChain, Op.InBoundsPtrAccessChain):
            self._visit_chain(inst, args[0], 2)
        elif op in _UNTYPED_CHAINS:
            if storage_of(inst.type) != storage_of(args[1].type):
                storage = (storage_of(args[1].type),)
                self._retype(inst, self.module.types.get(Op.TypeUntypedPointerKHR, [], storage))
        elif op == Op.CopyObject:
            self._retype(inst, args[0].type)
        elif op == Op.CompositeExtract:
            self._retype(inst, _type_at(args[0].type, inst.literals))
        elif op == Op.SampledImage:
            if args[0] in self.changes:
                self._retype(inst, self.module.types.get(Op.TypeSampledImage, [args[0].type]))
        elif op == Op.Image:
            if args[0] in self.changes:
                self._retype(inst, args[0].type.args[0])
        elif op in (Op.Phi, Op.Select):
            if _is_reference(inst.type):
                self._visit_choice(inst)
        elif op == Op.FunctionCall:
            self._visit_call(inst)

    def _visit_chain(self, chain: Instruction, base: Instruction, first_index: int) -> None:
        type = pointee_of(base.type)
        if type is NOTHING:
            return
        for at in range(first_index, len(chain.args)):
            type = member_type(type, scalar_value(chain.args[at]))
        if pointee_of(chain.type) is not type or storage_of(chain.type) != storage_of(base.type):
            self._retype(chain, self.module.types.pointer(storage_of(base.type), type))

    def _visit_choice(self, choice: Instruction) -> None:
        options = [choice.args[at] for at in _choice_positions(choice)]
        sources = [option for option in options if option.op not in (Op.Undef, Op.ConstantNull)]
        for source in [option for option in sources if option in self.changes] or sources:
            if source.type is not choice.type:
                self._adopt(choice, source.type)
                return

    def _visit_call(self, call: Instruction) -> None:
        """A parameter follows its arguments, if all calls agree."""
        callee = callee_of(call)
        for at, parameter in enumerate(callee.parameters, 1):
            type = call.args[at].type
            if not _is_reference(type) or not _differ(type, parameter.type):
                continue
            calls = self.users_of(callee)
            if not callee.blocks or is_exported(callee):
                return
            if all(c.op == Op.FunctionCall and not _differ(c.args[at].type, type) for c in calls):
                self._adopt(parameter, type)

    def _retype_holder(self, pointer: Instruction, held: Instruction) -> None:
        """Change the local or Private variable behind `pointer` so that it can hold this."""
        indexes: list[Instruction] = []
        while is_access_chain(pointer.op) or pointer.op == Op.CopyObject:
            indexes = pointer.args[1:] + indexes
            pointer = pointer.args[0]
        storage = storage_of(pointer.type)
        if pointer.op != Op.Variable or storage not in (
            StorageClass.Function,
            StorageClass.Private,
        ):
            return
        types = [pointee_of(pointer.type)]
        for index in indexes:
            types.append(member_type(types[-1], scalar_value(index)))
        for depth in range(len(indexes) - 1, -1, -1):
            outer = types[depth]
            members = outer.args.copy()
            members[scalar_value(indexes[depth]) if outer.op == Op.TypeStruct else 0] = held
            held = self.module.types.get(outer.op, members)
        self._adopt(pointer, self.module.types.pointer(storage, held))
        if pointer.args and pointer.args[0].op == Op.ConstantNull:
            pointer.args[0] = self.module.constants.null(pointee_of(pointer.type))

    def _reconcile(self, inst: Instruction) -> bool:
        """Convert each operand of which `inst` demands one type."""
        op, args = inst.op, inst.args
        changed = False
        if op == Op.Store:
            return self._fit(inst, 1, pointee_of(args[0].type))
        if op == Op.CopyMemory:
            return self._reconcile_copy(inst)
        if not self.changes:
            return False
        if op in (Op.Phi, Op.Select):
            for at in _choice_positions(inst):
                changed |= self._fit(inst, at, inst.type)
        elif op == Op.FunctionCall:
            for at, parameter in enumerate(callee_of(inst).parameters, 1):
                changed |= self._fit(inst, at, parameter.type)
        elif op == Op.CompositeConstruct and is_aggregate(inst.type):
            for at in range(len(args)):
                changed |= self._fit(inst, at, member_type(inst.type, at))
        elif op == Op.CompositeInsert:
            changed |= self._fit(inst, 0, _type_at(inst.type, inst.literals))
            changed |= self._fit(inst, 1, inst.type)
        elif op == Op.CopyLogical and args[0].type is inst.type:
            inst.op = Op.CopyObject
        return changed

    def _reconcile_copy(self, copy: Instruction) -> bool:
        target, source = copy.args[0], copy.args[1]
        wanted = pointee_of(target.type)
        if copy.literals or not _convertible(pointee_of(source.type), wanted):
            return False
        builder = self.splicer.before(copy)
        copy.become(Op.Store, [target, _convert(builder, builder.load(source), wanted)])
        return True

    def _reconcile_signature(self, function: Function) -> None:
        if any(parameter in self.changes for parameter in function.parameters):
            types = [parameter.type for parameter in function.parameters]
            function.args[0] = self.module.types.function(function.type, types)
        for block in function.blocks:
            if block.terminator.op == Op.ReturnValue:
                self._fit(block.terminator, 0, function.type)

    def _fit(self, user: Instruction, at: int, wanted: Instruction) -> bool:
        value = user.args[at]
        if wanted is NOTHING or not _differ(value.type, wanted):
            return False
        if value.op in (Op.Undef, Op.ConstantNull):
            user.args[at] = self.module.constants.get(value.op, wanted, [])
        elif _convertible(value.type, wanted):
            user.args[at] = _convert(self.splicer.for_operand(user, at), value, wanted)
        else:
            return False
        return True


def _is_reference(type: Instruction) -> bool:
    return is_pointer(type) or is_opaque(type)


def _differ(first: Instruction, second: Instruction) -> bool:
    """A module may declare one pointer type twice."""
    if first is second:
        return False
    return not is_pointer(first) or first.literals != second.literals or first.args != second.args


def _choice_positions(choice: Instruction) -> list[int]:
    return list(range(0, len(choice.args), 2)) if choice.op == Op.Phi else [1, 2]


def _type_at(type: Instruction, path: tuple[int, ...]) -> Instruction:
    for index in path:
        type = member_type(type, index)
    return type


def _convertible(source: Instruction, target: Instruction) -> bool:
    """Whether they are two aggregates of one shape, such as a struct with and without a layout."""
    pairs = [(source, target)]
    seen = set(pairs)
    for first, second in pairs:
        count = member_count(first)
        if (
            not is_aggregate(first)
            or first.op != second.op
            or not 0 <= count == member_count(second)
        ):
            return False
        for at in range(count if first.op == Op.TypeStruct else 1):
            pair = (first.args[at], second.args[at])
            if pair[0] is not pair[1] and pair not in seen:
                seen.add(pair)
                pairs.append(pair)
    return source is not target


def _convert(builder: Builder, value: Instruction, type: Instruction) -> Instruction:
    if builder.module.version >= VERSION_1_4:
        return builder.emit(Op.CopyLogical, type, [value])
    result = Instruction(Op.CompositeConstruct, type, [])
    rebuilt = [(value, result)]
    for source, construct in rebuilt:  # grows by the members that need converting in turn
        for at in range(member_count(source.type)):
            member = builder.extract(source, at)
            wanted = member_type(construct.type, at)
            if member.type is not wanted:
                rebuilt.append((member, Instruction(Op.CompositeConstruct, wanted, [])))
                member = rebuilt[-1][1]
            construct.args.append(member)
    for _, construct in reversed(rebuilt):
        construct.location = builder.location
        builder.keep(construct)
    return result
