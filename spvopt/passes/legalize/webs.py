"""Finding where resources are stored or chosen, and which ones can arrive there."""

from __future__ import annotations

from typing import Final, NamedTuple

from spvopt.analysis.calls import callee_of, is_exported
from spvopt.analysis.descriptors import DESCRIPTOR_STORAGE, code_of, is_array, is_block, is_opaque
from spvopt.analysis.uses import users_in
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import is_aggregate, member_count, member_type, storage_of
from spvopt.passes.legalize.dispatch import is_carrier, is_resource
from spvopt.passes.legalize.elements import known_index
from spvopt.passes.legalize.legality import Legality
from spvopt.spec.classes import is_access_chain
from spvopt.spec.enums import Decoration, StorageClass
from spvopt.spec.opcodes import Op

MOST_ORIGINS: Final = 256  # of one web
_MOST_COPIED: Final = 4096  # members of an array or struct of resources that is copied whole
_GATHERING: Final = (Op.Phi, Op.Select, Op.CompositeConstruct, Op.CompositeInsert)
_FOLLOWING: Final = (Op.CompositeExtract, Op.CopyObject, Op.CopyLogical, Op.Load)


class Origin(NamedTuple):
    """A resource that the code can name directly."""

    variable: Instruction
    path: tuple[int, ...]
    indexed: bool  # the path ends at an array, and a run-time index follows
    type: Instruction  # of the handle, or of the pointer to the buffer


class Source(NamedTuple):
    """A value that enters a web: one resource, or an aggregate's members, outer ones first."""

    type: Instruction
    origin: Origin | None  # None for an aggregate
    element: Instruction | int = 0  # the index, if the origin takes one


class Web:
    """Variables and values that hand resources to one another."""

    def __init__(self) -> None:
        self.members: list[Instruction] = []
        self.stores: list[Instruction] = []
        self.texel_pointers: list[Instruction] = []  # into images that its variables hold
        self.sources: dict[Instruction, list[Source]] = {}
        self.origins: dict[Origin, int] = {}  # numbered
        self.non_uniform = False
        self.closed = True  # everything that enters or leaves it is understood


def is_single(type: Instruction) -> bool:
    """Whether its values stand for one descriptor: handles, and pointers to whole buffers."""
    if type.op == Op.TypePointer:
        return storage_of(type) in DESCRIPTOR_STORAGE and is_block(type.args[0])
    return is_opaque(type)


def find_webs(module: Module, legality: Legality) -> list[Web]:
    """The closed webs of a settled module."""
    return _Finder(module, legality).run()


class _Finder:
    def __init__(self, module: Module, legality: Legality) -> None:
        self.module = module
        self.legality = legality
        self.code = code_of(module)
        self.members: dict[Instruction, None] = {}
        self.users: dict[Instruction, list[Instruction]] = {}
        self.arguments: dict[Instruction, list[Instruction]] = {}  # of each parameter

    def run(self) -> list[Web]:
        legality = self.legality
        parameters = [inst for f in self.module.functions for inst in f.parameters]
        found = [
            inst
            for inst in self.module.globals + parameters + self.code
            if (legality.is_illegal_holder(inst) and inst.op not in (Op.Undef, Op.ConstantNull))
            or (inst.op in _GATHERING and legality.is_pinned(inst.type))
        ]
        if not found:
            return []
        self.users = users_in(self.code)
        self.members = dict.fromkeys(found)
        for member in found:
            for user in self.users.get(member, []):
                if user not in self.members and self._follows(user, member):
                    self.members[user] = None
                    found.append(user)
        for function in self.module.functions:
            for at, parameter in enumerate(function.parameters, 1):
                calls = self.users.get(function, [])
                known = all(call.op == Op.FunctionCall for call in calls)
                if function.blocks and known and not is_exported(function):
                    self.arguments[parameter] = [call.args[at] for call in calls]
        seen: set[Instruction] = set()
        webs = [self._web_of(member, seen) for member in found if member not in seen]
        return [web for web in webs if web.closed and len(web.origins) <= MOST_ORIGINS]

    def _follows(self, user: Instruction, member: Instruction) -> bool:
        if user.op == Op.Load and not self.legality.is_illegal_holder(member):
            return False
        return user.op in _FOLLOWING and self.legality.is_pinned(user.type)

    def _web_of(self, start: Instruction, seen: set[Instruction]) -> Web:
        web = Web()
        web.members.append(start)
        seen.add(start)
        for member in web.members:
            web.non_uniform |= member.has(Decoration.NonUniform)
            for other in self._inflow(web, member) + self._outflow(web, member):
                if other not in self.members:
                    self._enter(web, other)
                elif other not in seen:
                    seen.add(other)
                    web.members.append(other)
        return web

    def _inflow(self, web: Web, member: Instruction) -> list[Instruction]:
        type = member.type
        if not self.legality.is_illegal_holder(member) and not is_aggregate(type):
            web.closed &= is_single(type)
        if member.op == Op.FunctionParameter:
            web.closed &= member in self.arguments
            return self.arguments.get(member, [])
        if member.op == Op.Variable:
            web.closed &= all(arg.op == Op.ConstantNull for arg in member.args)
        elif member.op not in _GATHERING + _FOLLOWING and not is_access_chain(member.op):
            web.closed = False
        return [arg for arg in member.args if self.legality.is_pinned(arg.type)]

    def _outflow(self, web: Web, member: Instruction) -> list[Instruction]:
        found: list[Instruction] = []
        is_holder = self.legality.is_illegal_holder(member)
        for user in self.users.get(member, []):
            if user in self.members:
                found.append(user)
            elif user.op in (Op.Store, Op.CopyMemory) and user.args[0] in self.members:
                found += user.args[:2]
                if user.args[0] is member:
                    web.stores.append(user)
                    web.closed &= user.op == Op.Store or user.args[1] in self.members
                    web.closed &= is_holder
            elif is_single(member.type):
                web.closed &= self._can_dispatch(user)
            elif user.op == Op.ImageTexelPointer:
                web.texel_pointers.append(user)
                web.closed &= self._can_dispatch(user)
            elif user.op == Op.FunctionCall and is_holder:
                pairs = zip(callee_of(user).parameters, user.args[1:], strict=True)
                found += [parameter for parameter, arg in pairs if arg is member]
            elif user.op != Op.CompositeExtract and not is_access_chain(user.op):
                web.closed = False
        return found

    def _can_dispatch(self, user: Instruction) -> bool:
        """Whether a resource's way from this user on ends in instructions that can be repeated."""
        pending = [user]
        seen = {user}
        for inst in pending:
            if is_carrier(inst):
                fresh = [each for each in self.users.get(inst, []) if each not in seen]
                seen.update(fresh)
                pending += fresh
            elif is_resource(inst) or inst.op == Op.ReturnValue:
                return False
        return True

    def _enter(self, web: Web, value: Instruction) -> None:
        if value in web.sources or value.op in (Op.Undef, Op.ConstantNull):
            return
        type, path = value.type, list[Instruction | int]()
        step = value
        while step.op in _FOLLOWING or is_access_chain(step.op):
            web.non_uniform |= step.has(Decoration.NonUniform)
            if step.op == Op.CompositeExtract:
                path = [*step.literals, *path]
            elif is_access_chain(step.op):
                path = [*step.args[1:], *path]
            step = step.args[0]
        indexes = tuple([known_index(index) for index in path])
        if (
            step.op != Op.Variable
            or step.literals[0] not in DESCRIPTOR_STORAGE
            or (type.op != Op.TypePointer and step.literals[0] != StorageClass.UniformConstant)
            or min(indexes[:-1] if is_single(type) else indexes, default=0) < 0
        ):
            web.closed = False
            return
        if is_single(type) and indexes and indexes[-1] < 0:
            sources = [Source(type, Origin(step, indexes[:-1], True, type), path[-1])]
        else:
            sources = _sources_at(step, indexes, type)
        web.closed &= bool(sources)
        web.sources[value] = sources
        for source in sources:
            if source.origin is not None:
                web.origins.setdefault(source.origin, len(web.origins))


def _sources_at(variable: Instruction, path: tuple[int, ...], type: Instruction) -> list[Source]:
    """Breadth first; empty if it holds anything but resources. A copied array keeps its index."""
    sources: list[Source] = []
    pending = [(path, type, False)]
    for path, type, in_array in pending:
        if is_single(type):
            origin = Origin(variable, path[:-1] if in_array else path, in_array, type)
            sources.append(Source(type, origin, path[-1] if in_array else 0))
        elif is_aggregate(type) and 0 <= member_count(type) <= _MOST_COPIED - len(pending):
            sources.append(Source(type, None))
            pending += [
                ((*path, at), member_type(type, at), is_array(type))
                for at in range(member_count(type))
            ]
        else:
            return []
    return sources
