"""The last resort for resources that stay in variables or phis: numbers stand in for them."""

from __future__ import annotations

from spvopt.analysis.calls import CallGraph, entry_function
from spvopt.errors import Error
from spvopt.hints import Final
from spvopt.ir.annotations import decorate, describe
from spvopt.ir.builder import Builder
from spvopt.ir.clone import Cloner
from spvopt.ir.core import Block, Function, Instruction, block_of, resolve_args
from spvopt.ir.module import Module
from spvopt.ir.splice import Splicer
from spvopt.ir.types import is_aggregate, member_count, pointee_of, width_of
from spvopt.passes.context import Context
from spvopt.passes.legalize.dispatch import (
    Dispatch,
    carriers_behind,
    is_resource,
    remove_unused_carriers,
)
from spvopt.passes.legalize.legality import Legality
from spvopt.passes.legalize.webs import MOST_ORIGINS, Origin, Source, Web, find_webs, is_single
from spvopt.spec.enums import Decoration, StorageClass
from spvopt.spec.environments import VERSION_1_4
from spvopt.spec.opcodes import Op

_MOST_BLOCKS: Final = 200_000  # in one function; several choices at one use multiply


def number_resources(module: Module, context: Context) -> bool:
    """
    Texture2D t = c ? a : b[i];      uint t = c ? 0 : 1 + i * 256;
    x = sample(t)                ->  switch (t % 256) { case 0:  x = sample(a); break;
                                                        default: x = sample(b[t / 256]); }
    """
    legality = Legality(module)
    webs = find_webs(module, legality) if legality.applies else []
    if not webs:
        return False
    numberer = _Numberer(module, context)
    for web in webs:
        numberer.number(web)
    numberer.splicer.finish()
    for function in module.bodies():
        numberer.resolve_uses(function)
    if module.version >= VERSION_1_4:
        _extend_interfaces(module, {origin.variable for web in webs for origin in web.origins})
    return True


def _extend_interfaces(module: Module, variables: set[Instruction]) -> None:
    """A function that entry points share now names what any of them may hand to it."""
    graph = CallGraph(module)
    for entry in module.entry_points:
        unlisted = variables - set(entry.args)
        for function in graph.reachable_from([entry_function(entry)]) if unlisted else []:
            named = [
                arg for inst in function.instructions() for arg in inst.args if arg in unlisted
            ]
            entry.args += dict.fromkeys(named)
            unlisted.difference_update(named)


class _Numberer:
    def __init__(self, module: Module, context: Context) -> None:
        self.module = module
        self.context = context
        self.splicer = Splicer(module)
        self.types: dict[Instruction, Instruction] = {}
        # For each number that stands for a resource: its web, and the type that it had.
        self.numbers: dict[Instruction, tuple[Web, Instruction]] = {}
        self.internal: set[Instruction] = set()  # users that take the number as it is
        self.by_address: set[Instruction] = set()  # numbers that stand for an image's variable

    def number(self, web: Web) -> None:
        for user in web.members + web.stores:
            self.internal.add(user)
            for at, arg in enumerate(user.args):
                if arg in web.sources:
                    builder = self.splicer.for_operand(user, at)
                    user.args[at] = self._number_of(builder, web, web.sources[arg])
                elif arg.op in (Op.Undef, Op.ConstantNull) and is_resource(arg):
                    user.args[at] = self.module.constants.null(self._numbered(arg.type))
        for pointer in web.texel_pointers:
            uint, holder = self.module.types.integer(), pointer.args[0]
            number = pointer.args[0] = self.splicer.before(pointer).emit(Op.Load, uint, [holder])
            self.numbers[number] = (web, pointee_of(holder.type))
            self.by_address.add(number)
        for member in web.members:
            if is_single(member.type):
                self.numbers[member] = (web, member.type)
            member.type = self._numbered(member.type)
        for member in web.members:
            if member.op == Op.CopyLogical and member.type is member.args[0].type:
                member.op = Op.CopyObject

    def _numbered(self, type: Instruction) -> Instruction:
        """The type with a number in place of each resource."""
        stack = [type]
        while stack:
            outer = stack.pop()
            is_holder = outer.op == Op.TypePointer and outer.literals[0] in (
                StorageClass.Function,
                StorageClass.Private,
            )
            if is_single(outer):
                self.types[outer] = self.module.types.integer()
            elif not is_holder and not is_aggregate(outer):
                self.types[outer] = outer
            elif missing := [inner for inner in outer.args if inner not in self.types]:
                stack += [outer, *missing]
            else:
                args = [self.types[inner] for inner in outer.args]
                same = args == outer.args
                self.types[outer] = (
                    outer if same else self.module.types.get(outer.op, args, outer.literals)
                )
        return self.types[type]

    def _number_of(self, builder: Builder, web: Web, sources: list[Source]) -> Instruction:
        constants, uint = self.module.constants, self.module.types.integer()
        values: list[Instruction] = []
        unclaimed = len(sources)  # members come behind their aggregate, so work backwards
        for type, origin, index in reversed(sources):
            if origin is None:
                first = len(sources) - unclaimed
                unclaimed -= member_count(type)
                members = values[first : first + member_count(type)][::-1]
                values.append(constants.composite(self._numbered(type), members))
            elif isinstance(index, int):
                values.append(constants.uint(web.origins[origin] + index * MOST_ORIGINS))
            else:
                if width_of(index.type) != 32:
                    index = builder.emit(Op.UConvert, uint, [index])
                scaled = builder.emit(Op.IMul, uint, [index, constants.uint(MOST_ORIGINS)])
                own = constants.uint(web.origins[origin])
                values.append(builder.emit(Op.IAdd, uint, [scaled, own]))
        return values[-1]

    def resolve_uses(self, function: Function) -> None:
        signature = [parameter.type for parameter in function.parameters]
        if signature != function.args[0].args[1:]:
            function.args[0] = self.module.types.function(function.type, signature)
        blocks = function.blocks.copy()
        for block in blocks:  # grows by the cases, which may use further numbers
            for at in range(len(block.body) - 1, -1, -1):
                user = block.body[at]
                if user in self.internal:
                    continue
                resolve_args(user)
                if is_resource(user):
                    continue
                carriers = carriers_behind(user.args)
                used = [arg for inst in [*carriers, user] for arg in inst.args]
                number = next((arg for arg in used if arg in self.numbers), None)
                if number is not None:
                    dispatch = Dispatch(self.module, function, block, at, number)
                    blocks += self._add_cases(dispatch, number, carriers)
        remove_unused_carriers(function)

    def _add_cases(
        self, dispatch: Dispatch, number: Instruction, carriers: list[Instruction]
    ) -> list[Block]:
        web, type = self.numbers[number]
        origins = [origin for origin in web.origins if origin.type is type]
        module, location = self.module, dispatch.user.location
        if len(origins) > 1:
            self._warn(web, origins)
        if len(dispatch.function.blocks) + len(origins) > _MOST_BLOCKS:
            raise Error(f"{describe(dispatch.function)} chooses between too many resources")
        if any(origin.indexed for origin in web.origins):
            operands = [number, module.constants.uint(MOST_ORIGINS)]
            builder = Builder(module, block_of(dispatch.switch), location)
            dispatch.switch.args[0] = builder.emit(Op.UMod, number.type, operands)
            self.internal.add(dispatch.switch.args[0])
        cases: list[Block] = []
        for origin in origins:
            case = dispatch.new_case(None if origin is origins[-1] else web.origins[origin])
            cloner = Cloner()
            cloner.copies[number] = self._name(Builder(module, case, location), origin, number)
            dispatch.repeat(case, cloner, carriers)
            if web.non_uniform and origin.indexed:
                for inst in case.body:
                    if is_resource(inst):
                        decorate(inst, Decoration.NonUniform)
            cases.append(case)
        if not origins:  # nothing was ever stored
            dispatch.add_empty_default()
        dispatch.finish()
        return cases

    def _name(self, builder: Builder, origin: Origin, number: Instruction) -> Instruction:
        constants = self.module.constants
        indexes = [constants.uint(index) for index in origin.path]
        if origin.indexed:
            indexes.append(
                builder.emit(Op.UDiv, number.type, [number, constants.uint(MOST_ORIGINS)])
            )
            self.internal.add(indexes[-1])
        is_buffer = origin.type.op == Op.TypePointer
        pointer = origin.variable
        if indexes:
            pointer = builder.chain(
                pointer, indexes, pointee_of(origin.type) if is_buffer else origin.type
            )
        return pointer if is_buffer or number in self.by_address else builder.load(pointer)

    def _warn(self, web: Web, origins: list[Origin]) -> None:
        subject = next((describe(inst) for inst in web.members if inst.names), "a resource")
        names = ", ".join(dict.fromkeys([describe(origin.variable) for origin in origins]))
        self.context.warn(
            f"{subject} is chosen at run time (from {names}): each use became a switch, "
            "so derivatives hold only where neighbouring invocations choose alike"
        )
