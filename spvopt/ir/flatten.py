"""Laying a module out as a stream. This leaves the module as it is."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.annotations import order_of
from spvopt.ir.core import (
    NOTHING,
    Annotation,
    Function,
    GroupUse,
    Instruction,
    claim_scratch,
    fresh_number,
    resolve,
)
from spvopt.ir.debug import (
    GLSL_SET,
    is_debug_set,
    is_extended,
    is_non_semantic,
    is_non_semantic_set,
)
from spvopt.ir.markers import MarkerWriter
from spvopt.ir.module import Module
from spvopt.ir.records import RecordWriter
from spvopt.ir.stream import Stream
from spvopt.spec.classes import is_type
from spvopt.spec.opcodes import GLSL_BASE, Op

_MEMBER_FORMS: Final = {
    Op.Name: Op.MemberName,
    Op.Decorate: Op.MemberDecorate,
    Op.DecorateString: Op.MemberDecorateString,
    Op.DecorateId: Op.MemberDecorateIdEXT,
}


def flatten(module: Module) -> Stream:
    """The stream of a settled module. Functions with notes need their control flow analysed."""
    code: list[Instruction] = []
    markers = MarkerWriter(code)
    for inst in _ordered_globals(module.globals):
        markers.write_with_line(inst)
    declared, records = len(code), RecordWriter(markers)
    for function in module.functions:
        _write_function(function, markers, records)
    code[declared:declared] = list(records.undefined.values())
    code += module.graphs
    if any(is_non_semantic_set(inst) and not is_debug_set(inst) for inst in module.imports):
        code = _without_dangling_remarks(module, code)

    stream = Stream(module.version, module.generator, module.bound, module.schema)
    imports = module.imports.copy()
    glsl = [inst for inst in imports if inst.literals == GLSL_SET]
    if not glsl and any(inst.op >= GLSL_BASE for inst in code):
        glsl = [Instruction(Op.ExtInstImport, NOTHING, [], GLSL_SET)]
        imports += glsl
    stream.glsl_import = glsl[0] if glsl else None

    names = _Annotations()
    decorations = _Annotations()
    for section in (imports, module.sources, module.groups, code):
        for inst in section:
            if inst.names:
                names.add(inst, inst.names)
            if inst.decorations:
                decorations.add(inst, inst.decorations)
    for group in module.groups:
        decorations.place(order_of(group.serial), group)
    stream.instructions = (
        module.capabilities + module.extensions + imports + module.memory_model
        + module.entry_points + module.execution_modes + module.sources
        + names.in_order() + module.processed + decorations.in_order() + code
    )  # fmt: skip
    return stream


def _without_dangling_remarks(module: Module, code: list[Instruction]) -> list[Instruction]:
    """A non-semantic instruction may name anything, even a label, which may be gone or moved."""
    present = {*module.imports, *module.sources, *module.groups, *code}
    ahead = {inst for inst in code if inst.block is not None or inst.op == Op.Label}
    for inst in code:
        ahead.discard(inst)
        if is_non_semantic(inst) and not is_debug_set(inst.args[0]):
            for arg in inst.args:
                if resolve(arg) not in present or (inst.op == Op.ExtInst and resolve(arg) in ahead):
                    present.discard(inst)
    return [inst for inst in code if inst in present]


class _Annotations:
    """Gathers names or decorations from their targets, and regroups those that came in groups."""

    def __init__(self) -> None:
        self.placed: dict[int, list[Instruction]] = {}
        self.grouped: dict[Instruction, list[tuple[int, Instruction]]] = {}

    def place(self, order: int, inst: Instruction) -> None:
        self.placed.setdefault(order, []).append(inst)

    def add(self, target: Instruction, annotations: list[Annotation]) -> None:
        shares: dict[GroupUse, list[Annotation]] = {}
        for annotation in annotations:
            if annotation.group is None:
                self._add_plain(target, annotation)
            else:
                shares.setdefault(annotation.group, []).append(annotation)
        for use, share in shares.items():
            group = use.source.args[0]
            if group.forward is None and len(share) == len(group.decorations):
                self.grouped.setdefault(use.source, []).append((use.position, target))
            else:
                for annotation in share:
                    self._add_plain(target, annotation)

    def _add_plain(self, target: Instruction, annotation: Annotation) -> None:
        op, literals = annotation.op, annotation.literals
        if annotation.kind >= 0:
            literals = (annotation.kind,) + literals  # noqa: RUF005 - faster when compiled
        if annotation.member >= 0:
            op, literals = _MEMBER_FORMS[op], (annotation.member,) + literals  # noqa: RUF005
        self.place(annotation.order, Instruction(op, NOTHING, [target, *annotation.args], literals))

    def in_order(self) -> list[Instruction]:
        for source, targets in self.grouped.items():
            targets.sort(key=lambda target: target[0])
            args = [source.args[0], *[target for _, target in targets]]
            members = tuple([source.literals[at] for at, _ in targets if source.literals])
            self.place(order_of(source.serial), Instruction(source.op, NOTHING, args, members))
        return [inst for order in sorted(self.placed) for inst in self.placed[order]]


def _ordered_globals(declarations: list[Instruction]) -> list[Instruction]:
    """In their order, except that each comes before the first that needs it."""
    waiting, started, done = claim_scratch(), fresh_number(), fresh_number()
    announcements: dict[Instruction, Instruction] = {}
    for inst in declarations:
        inst.mark = waiting
        if inst.op == Op.TypeForwardPointer:
            announcements[inst.args[0]] = inst
    ordered: list[Instruction] = []
    stack = declarations[::-1]
    while stack:
        inst = stack[-1]
        if inst.mark == waiting:
            inst.mark = started
            for needed in _prerequisites(inst):
                if announcements and is_type(inst.op):
                    needed = announcements.get(needed, needed)
                if needed.mark == waiting:
                    stack.append(needed)
        else:
            stack.pop()
            if inst.mark == started:
                inst.mark = done
                ordered.append(inst)
    return ordered


def _prerequisites(inst: Instruction) -> list[Instruction]:
    """What must be declared before `inst`, the last first."""
    if inst.op == Op.TypeForwardPointer:
        return []
    needed = inst.args[::-1]
    if is_extended(inst):  # debug information may come with forward references of its own
        needed = [arg for arg in needed if not (arg.id and is_extended(arg))]
    needed.append(inst.type)
    for decoration in inst.decorations:
        for arg in decoration.args:
            if arg.op != Op.Variable:
                needed.append(resolve(arg))
    return needed


def _write_function(function: Function, markers: MarkerWriter, records: RecordWriter) -> None:
    code = markers.code
    markers.write_with_line(function)
    code += function.parameters
    records.start(function)
    for block in function.blocks:
        code.append(block)
        for inst in block.phis:
            markers.write_with_line(inst)
        if block is function.blocks[0]:
            for inst in function.variables:
                markers.write_with_line(inst)
            if function.definition is not None:
                markers.write(function.definition)
        if block.notes:
            records.write_body(block)
        else:
            for inst in block.body:
                markers.write(inst)
        markers.write_end(block)
    code.append(Instruction(Op.FunctionEnd, NOTHING, []))
    markers.reset()
    code += function.trailer
