"""Sorting a stream into sections, functions and blocks."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.annotations import order_of
from spvopt.ir.core import (
    NO_ANNOTATIONS,
    Annotation,
    Block,
    Function,
    GroupUse,
    Instruction,
    Location,
    Note,
)
from spvopt.ir.debug import debug_kind, is_extended
from spvopt.ir.module import Module
from spvopt.ir.stream import Stream
from spvopt.spec.classes import is_annotation, is_terminator, opcode_name
from spvopt.spec.opcodes import Debug, Op

# The plain form of each annotation that names a member.
_MEMBER_FORMS: Final = {
    Op.MemberName: Op.Name,
    Op.MemberDecorate: Op.Decorate,
    Op.MemberDecorateString: Op.DecorateString,
    Op.MemberDecorateIdEXT: Op.DecorateId,
}


class LayoutError(Exception):
    """An instruction stands where no module can have it. The reader turns it into an Error."""

    def __init__(self, inst: Instruction, reason: str) -> None:
        super().__init__(f"{opcode_name(inst.op)} {reason}")
        self.inst = inst


def build_module(stream: Stream) -> Module:
    """The module, which shares its instructions with the stream."""
    return _Sorter(stream).run()


class _Sorter:
    def __init__(self, stream: Stream) -> None:
        self.instructions = stream.instructions
        self.at = 0
        self.module = Module(stream)
        self.location: Location | None = None
        self.group_uses: list[Instruction] = []
        self.notes: list[Note] = []  # of the block being read, or before the first one

    def run(self) -> Module:
        module = self.module
        sections = _sections(module)
        while self.at < len(self.instructions):
            inst = self.instructions[self.at]
            self.at += 1
            op = inst.op
            if op in (Op.Name, Op.MemberName) or is_annotation(op):
                self._annotate(inst)
            elif isinstance(inst, Function):
                self._function(inst)
            elif op == Op.GraphARM or module.graphs:
                module.graphs.append(inst)
            elif op in sections:
                sections[op].append(inst)
            elif op in (Op.Line, Op.NoLine):
                self._set_line(inst if op == Op.Line else None)
            elif op in (Op.Label, Op.FunctionParameter, Op.FunctionEnd, Op.Phi) or is_terminator(
                op
            ):
                raise LayoutError(inst, "stands outside a function")
            else:
                inst.location = self.location
                trailing = module.functions and is_extended(inst)
                (module.functions[-1].trailer if trailing else module.globals).append(inst)
        self._apply_groups()
        return module

    def _annotate(self, inst: Instruction) -> None:
        op, literals = inst.op, inst.literals
        if op == Op.DecorationGroup:
            self.module.groups.append(inst)
            return
        if op in (Op.GroupDecorate, Op.GroupMemberDecorate):
            self.group_uses.append(inst)
            return
        member = -1
        if op in _MEMBER_FORMS:
            op, member, literals = _MEMBER_FORMS[op], literals[0], literals[1:]
        target, order = inst.args[0], order_of(inst.serial)
        if op == Op.Name:
            if target.names is NO_ANNOTATIONS:
                target.names = []
            target.names.append(Annotation(op, member, -1, literals, [], order))
        else:
            _attach(target, Annotation(op, member, literals[0], literals[1:], inst.args[1:], order))

    def _apply_groups(self) -> None:
        """Give each target copies of a group's decorations, ranked as flattening orders them."""
        rank = 0
        for wanted in (Op.GroupDecorate, Op.GroupMemberDecorate):
            for inst in [use for use in self.group_uses if use.op == wanted]:
                if inst.args[0].op != Op.DecorationGroup:
                    raise LayoutError(inst, "must name an OpDecorationGroup first")
                for position, target in enumerate(inst.args[1:]):
                    if target.op == Op.DecorationGroup:
                        raise LayoutError(inst, "cannot decorate a group")
                    rank += 1
                    use = GroupUse(inst, position)
                    member = inst.literals[position] if inst.literals else -1
                    for d in inst.args[0].decorations:
                        _attach(
                            target,
                            Annotation(
                                d.op, member, d.kind, d.literals, d.args, d.order + rank, use
                            ),
                        )

    def _function(self, function: Function) -> None:
        self.module.functions.append(function)
        function.location = self.location
        while self.at < len(self.instructions):
            inst = self.instructions[self.at]
            self.at += 1
            if isinstance(inst, Block):
                function.blocks.append(inst)
                self._block(function, inst)
            elif inst.op == Op.FunctionEnd:
                self.location = None
                return
            elif inst.op == Op.FunctionParameter and not function.blocks:
                function.parameters.append(inst)
            elif not self._is_marker(inst):
                raise LayoutError(inst, "stands in a function but outside a block")
        raise LayoutError(function, "has no OpFunctionEnd")

    def _block(self, function: Function, block: Block) -> None:
        instructions = self.instructions
        placed_notes = 0
        while self.at < len(instructions):
            inst = instructions[self.at]
            self.at += 1
            op = inst.op
            if op in (Op.Line, Op.NoLine, Op.ExtInst):
                if self._is_marker(inst):
                    continue
                if debug_kind(inst) == Debug.FunctionDefinition:
                    function.definition = inst
                    inst.location = self.location
                    continue
            inst.block = block
            inst.location = self.location
            if op == Op.Phi:
                block.phis.append(inst)
            elif op in (Op.SelectionMerge, Op.LoopMerge):
                _require_labels(inst, inst.args[: 2 if op == Op.LoopMerge else 1])
                block.merge = inst
            elif op in (Op.Variable, Op.UntypedVariableKHR) and len(function.blocks) == 1:
                function.variables.append(inst)
            elif op in (Op.Label, Op.Function, Op.FunctionEnd):
                break
            else:
                while placed_notes < len(self.notes):
                    self.notes[placed_notes].before = inst
                    placed_notes += 1
                if is_terminator(op):
                    if op in (Op.Branch, Op.BranchConditional, Op.Switch):
                        _require_labels(inst, inst.args if op == Op.Branch else inst.args[1:])
                    block.terminator = inst
                    if self.notes:
                        block.notes, self.notes = self.notes, []
                    self.location = None
                    return
                block.body.append(inst)
        raise LayoutError(block, "starts a block that has no terminator")

    def _is_marker(self, inst: Instruction) -> bool:
        """Take in a line, a scope or a note. False for any other instruction."""
        if inst.op in (Op.Line, Op.NoLine):
            self._set_line(inst if inst.op == Op.Line else None)
            return True
        kind, args = debug_kind(inst), inst.args
        old = self.location or Location(None, None, None, None)
        if (kind == Debug.Line and len(args) == 6) or kind == Debug.NoLine:
            line = inst if kind == Debug.Line else None
            self.location = Location(old.line, line, old.scope, old.inlined_at)
        elif kind == Debug.Scope and len(args) > 1 and is_extended(args[1]):
            inlined_at = args[2] if len(args) > 2 else None
            self.location = Location(old.line, old.debug_line, args[1], inlined_at)
        elif kind == Debug.NoScope:
            self.location = Location(old.line, old.debug_line, None, None)
        elif kind in (Debug.Declare, Debug.Value) and len(args) > 3 and is_extended(args[1]):
            declares = kind == Debug.Declare
            self.notes.append(Note(declares, args[1], args[2], args[3], args[4:], old, None))
        else:
            return False
        return True

    def _set_line(self, line: Instruction | None) -> None:
        old = self.location
        if old is None:
            self.location = Location(line, None, None, None)
        else:
            self.location = Location(line, old.debug_line, old.scope, old.inlined_at)


def _sections(module: Module) -> dict[int, list[Instruction]]:
    return {
        Op.Capability: module.capabilities,
        Op.ConditionalCapabilityINTEL: module.capabilities,
        Op.Extension: module.extensions,
        Op.ConditionalExtensionINTEL: module.extensions,
        Op.ExtInstImport: module.imports,
        Op.MemoryModel: module.memory_model,
        Op.SamplerImageAddressingModeNV: module.memory_model,
        Op.EntryPoint: module.entry_points,
        Op.ConditionalEntryPointINTEL: module.entry_points,
        Op.ExecutionMode: module.execution_modes,
        Op.ExecutionModeId: module.execution_modes,
        Op.String: module.sources,
        Op.Source: module.sources,
        Op.SourceContinued: module.sources,
        Op.SourceExtension: module.sources,
        Op.ModuleProcessed: module.processed,
        Op.GraphEntryPointARM: module.graphs,
    }


def _attach(target: Instruction, decoration: Annotation) -> None:
    if target.decorations is NO_ANNOTATIONS:
        target.decorations = []
    target.decorations.append(decoration)


def _require_labels(inst: Instruction, targets: list[Instruction]) -> None:
    for target in targets:
        if target.op != Op.Label:
            raise LayoutError(inst, f"needs a label, but %{target.id} is {opcode_name(target.op)}")
