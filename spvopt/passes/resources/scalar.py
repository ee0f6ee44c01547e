"""Splitting arrays and structs of resources into single resources."""

from __future__ import annotations

from spvopt.analysis.descriptors import slot_of, users_in_code
from spvopt.errors import Error
from spvopt.hints import Final
from spvopt.ir.annotations import decorate, describe, for_member, name_of, set_name
from spvopt.ir.core import Annotation, Instruction
from spvopt.ir.module import Module
from spvopt.ir.splice import Splicer
from spvopt.ir.types import member_count, member_type, pointee_of
from spvopt.passes.context import Context
from spvopt.passes.legalize.elements import Elements, known_index, redirect
from spvopt.passes.resources.variables import retire_variables
from spvopt.spec.classes import opcode_name
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op

_MOST_ELEMENTS: Final = 65_000  # about as many as an entry point can list


def replace_descriptors(module: Module, context: Context, arrays: bool, structs: bool) -> bool:
    """
    Texture2D t[3] : binding 4;      Texture2D `t[2]` : binding 6;
    t[2]                         ->  `t[2]`
    """
    sizes = _binding_counts(module)
    dissolved = {type for type in sizes if (arrays if type.op == Op.TypeArray else structs)}
    variables: list[Instruction] = []
    for inst in module.globals:
        if inst.op == Op.Variable and pointee_of(inst.type) in dissolved and slot_of(inst):
            if sizes[pointee_of(inst.type)] < 0:
                context.warn(f"{describe(inst)} is not split: it has no constant length")
            else:
                variables.append(inst)
    if not variables:
        return False
    users = users_in_code(module)
    splicer = Splicer(module)
    listed = {arg for entry in module.entry_points for arg in entry.args}
    splits = {variable: _Split(module, variable, sizes, dissolved) for variable in variables}
    for variable, split in splits.items():
        elements = Elements(variable, dissolved, users)
        if elements.obstacle is not None:
            user = opcode_name(elements.obstacle.op)
            raise Error(
                f"cannot split {describe(variable)}: {user} uses it as a whole; "
                "--legalize-hlsl may remove that use"
            )
        for pick in elements.picks:
            path = tuple([known_index(index) for index in pick.path])
            redirect(pick, split.element(path), [], splicer)
        elements.remove_partial()
        if variable in listed or context.options.preserve_bindings:
            split.make_all()
    splicer.finish()
    _pair_counters(splits)
    retire_variables(module, {old: split.in_order() for old, split in splits.items()})
    return True


def _binding_counts(module: Module) -> dict[Instruction, int]:
    """The bindings that each array, and each struct that is no buffer, takes; -1 if unknown."""
    sizes: dict[Instruction, int] = {}
    # A type that a pass has made may stand behind a struct that holds it, so follow the operands.
    stack = module.globals[::-1]
    while stack:
        type = stack.pop()
        if type in sizes or not _is_group(type):
            continue
        if missing := [inner for inner in type.args if inner not in sizes and _is_group(inner)]:
            stack += [type, *missing]
            continue
        counts = [sizes.get(inner, 1) for inner in type.args]
        if min(counts, default=0) < 0 or member_count(type) < 0:
            sizes[type] = -1
        else:
            sizes[type] = (
                sum(counts) if type.op == Op.TypeStruct else counts[0] * member_count(type)
            )
    return sizes


def _is_group(type: Instruction) -> bool:
    if type.op != Op.TypeStruct:
        return type.op == Op.TypeArray
    of_buffers = (Decoration.Offset, Decoration.Block, Decoration.BufferBlock)
    return not any(decoration.kind in of_buffers for decoration in type.decorations)


class _Split:
    """The variables that stand for one. Each is made when it is first asked for."""

    def __init__(
        self,
        module: Module,
        whole: Instruction,
        sizes: dict[Instruction, int],
        dissolved: set[Instruction],
    ) -> None:
        self.module = module
        self.whole = whole
        self.sizes = sizes
        self.dissolved = dissolved
        self.made: dict[tuple[int, ...], Instruction] = {}

    def in_order(self) -> list[Instruction]:
        return [self.made[path] for path in sorted(self.made)]

    def make_all(self) -> None:
        pending: list[tuple[tuple[int, ...], Instruction]] = [((), pointee_of(self.whole.type))]
        for path, type in pending:
            if type not in self.dissolved:
                self.element(path)
            elif len(pending) + member_count(type) > _MOST_ELEMENTS:
                raise self._refusal(f"it has more than {_MOST_ELEMENTS} elements")
            else:
                pending += [
                    ((*path, at), member_type(type, at)) for at in range(member_count(type))
                ]

    def element(self, path: tuple[int, ...]) -> Instruction:
        if path not in self.made:
            self.made[path] = self.module.add_global(self._make(path))
        return self.made[path]

    def _make(self, path: tuple[int, ...]) -> Instruction:
        whole = self.whole
        type, name = pointee_of(whole.type), name_of(whole)
        _, binding = slot_of(whole) or (0, 0)
        decorations = whole.decorations.copy()
        for index in path:
            if index < 0:
                raise self._refusal(
                    "an index is no constant; run --replace-desc-array-access-using-var-index first"
                )
            if index >= member_count(type):
                raise self._refusal(f"index {index} is out of bounds")
            if type.op == Op.TypeArray:
                binding += index * self.sizes.get(type.args[0], 1)
                name += f"[{index}]"
            else:
                binding += sum([self.sizes.get(member, 1) for member in type.args[:index]])
                name += f".{name_of(type, index) or index}"
                present = {each.kind for each in decorations}
                decorations += [
                    for_member(each, -1)
                    for each in type.decorations
                    if each.member == index and each.kind not in present
                ]
            type = member_type(type, index)
        if binding >> 32:
            raise self._refusal("its bindings do not fit in 32 bits")
        pointer = self.module.types.pointer(whole.literals[0], type)
        variable = Instruction(Op.Variable, pointer, [], whole.literals)
        variable.location = whole.location
        variable.decorations = decorations
        decorate(variable, Decoration.Binding, (binding,))
        if whole.names:
            set_name(variable, name)
        return variable

    def _refusal(self, reason: str) -> Error:
        return Error(f"cannot split {describe(self.whole)}: {reason}")


def _pair_counters(splits: dict[Instruction, _Split]) -> None:
    """Each buffer of an array names the counter at the same index."""
    for split in splits.values():
        for path, variable in list(split.made.items()):
            for at, old in enumerate(variable.decorations):
                if old.kind == Decoration.CounterBuffer and old.args[0] in splits:
                    counter = splits[old.args[0]].element(path)
                    variable.decorations[at] = Annotation(
                        old.op, old.member, old.kind, (), [counter], old.order
                    )
