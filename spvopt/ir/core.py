"""Instructions, and the blocks and functions that hold them."""

from __future__ import annotations

from spvopt.hints import Final, cast
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op


class _Counter:
    def __init__(self) -> None:
        self.last = 0
        # Counts of edits, so that `settle` can return early.
        self.replacements = 0
        self.departures = 0  # replacements and removals
        self.scratch_owner = 0


_COUNTER: Final = _Counter()


def fresh_number() -> int:
    """A number above all earlier ones."""
    _COUNTER.last += 1
    return _COUNTER.last


def edit_count() -> int:
    """How many instructions have been replaced or removed so far."""
    return _COUNTER.departures


def claim_scratch() -> int:
    """Take `mark`, `slot` and `uses` for a walk. Returns a mark that no instruction bears yet."""
    _COUNTER.scratch_owner = fresh_number()
    return _COUNTER.scratch_owner


def release_scratch(claim: int) -> None:
    """End a walk that calls other code, which must not have used the same fields meanwhile."""
    if _COUNTER.scratch_owner != claim:
        raise AssertionError("a nested walk overwrote `mark`, `slot` or `uses`")


class Annotation:
    """A name or a decoration, without its target. It is immutable, so that clones share it."""

    def __init__(
        self,
        op: int,
        member: int,
        kind: int,
        literals: tuple[int, ...],
        args: list[Instruction],
        order: int,
        group: GroupUse | None = None,
    ) -> None:
        self.op = op  # the plain form: OpName, OpDecorate, OpDecorateId or OpDecorateString
        self.member = member  # -1 for the target as a whole
        self.kind = kind  # the Decoration; -1 for a name
        self.literals = literals
        self.args = args
        self.order = order  # annotations are written in this order
        self.group = group


class GroupUse:
    """One target's share of an OpGroupDecorate or OpGroupMemberDecorate."""

    def __init__(self, source: Instruction, position: int) -> None:
        self.source = source
        self.position = position


class Location:
    """Where an instruction comes from. It is immutable and shared."""

    def __init__(
        self,
        line: Instruction | None,
        debug_line: Instruction | None,
        scope: Instruction | None,
        inlined_at: Instruction | None,
    ) -> None:
        self.line = line  # an OpLine
        self.debug_line = debug_line  # a DebugLine
        self.scope = scope
        self.inlined_at = inlined_at


class Note:
    """A DebugDeclare or DebugValue.

    Notes stand beside the code, not in it, so they keep nothing alive and sway no heuristic.
    A value that is gone, or no longer available in the note's block, is written as undefined.
    """

    def __init__(
        self,
        declares: bool,
        variable: Instruction,
        value: Instruction,
        expression: Instruction,
        indexes: list[Instruction],
        location: Location | None,
        before: Instruction | None,
    ) -> None:
        self.declares = declares  # `value` is the variable's memory, not its value
        self.variable = variable
        self.value = value
        self.expression = expression
        self.indexes = indexes
        self.location = location
        self.before = before  # the instruction that it precedes; None at the block's start
        self.path: tuple[int, ...] = ()  # to a member of `value` that no instruction extracts

    def narrow(self) -> None:
        """Follow `path` into the operands of a construct, which may be about to go."""
        while self.path:
            value = self.value
            while value.forward is not None and value.forward is not NOTHING:
                value = value.forward
            if value.op not in (Op.CompositeConstruct, Op.ConstantComposite):
                return
            self.value, self.path = value.args[self.path[0]], self.path[1:]


NO_ANNOTATIONS: Final[list[Annotation]] = []
NO_NOTES: Final[list[Note]] = []


class Instruction:
    """An instruction, and the value, type or label that it defines.

    `args` are its id operands and `literals` the words of all others, each in order; the grammar
    says how they interleave. The lists of names and decorations are shared between instructions:
    replace them, never edit them.
    """

    # Compiled, fields lie in this order: what every walk reads comes first, in one cache line.
    op: int
    args: list[Instruction]
    forward: Instruction | None
    mark: int
    type: Instruction
    block: Block | None

    def __init__(
        self,
        op: int,
        type: Instruction | None,
        args: list[Instruction],
        literals: tuple[int, ...] = (),
    ) -> None:
        self.op = op
        self.args = args
        self.forward = None  # set by `replace_with` and `remove`
        self.block = None  # None outside blocks: globals and parameters
        # Scratch space: see `claim_scratch`.
        self.mark = 0
        self.slot = 0
        self.uses = 0
        self.literals = literals
        self.decorations = NO_ANNOTATIONS
        self.location: Location | None = None
        self.serial = fresh_number()
        self.id = 0  # as read; a new instruction gets a free id when it is written
        self.names = NO_ANNOTATIONS
        self.type = self if type is None else type  # NOTHING if it has none

    def replace_with(self, value: Instruction) -> None:
        """Make every use a use of `value`, and remove this. Both take effect at the next settle."""
        self.forward = value
        _COUNTER.replacements += 1
        _COUNTER.departures += 1
        if self.decorations:
            self.pass_non_uniform_to(value)
        if self.names and self.block is not None:
            self.pass_names_to(value)

    def pass_names_to(self, value: Instruction) -> None:
        """A computed value without a name takes that of what it stands for."""
        if value.block is not None and not value.names and value.op != Op.Variable:
            value.names = self.names

    def pass_non_uniform_to(self, value: Instruction) -> None:
        """A value that stands in for a non-uniform one must say that it is, too."""
        if value.op == Op.FunctionParameter or (
            value.block is not None and value.op != Op.Variable
        ):
            for decoration in self.decorations:
                if decoration.kind == Decoration.NonUniform and not value.has(decoration.kind):
                    value.decorations = [*value.decorations, decoration]

    def remove(self) -> None:
        """Remove this at the next settle. Nothing that stays may use it."""
        self.forward = NOTHING
        if self.block is not None or self.op == Op.Label:  # else no block holds it
            _COUNTER.departures += 1

    def become(self, op: int, args: list[Instruction], literals: tuple[int, ...] = ()) -> None:
        """Compute the same value in another way, under the same id, name and decorations."""
        self.op = op
        self.args = args
        self.literals = literals

    def has(self, kind: int) -> bool:
        """Whether it bears this decoration as a whole."""
        for decoration in self.decorations:
            if decoration.kind == kind and decoration.member < 0:
                return True
        return False


NOTHING: Final = Instruction(Op.Nop, None, [])


def block_of(inst: Instruction) -> Block:
    """For an instruction that is known to be in one."""
    return cast(Block, inst.block)


def resolve(value: Instruction) -> Instruction:
    """What stands for `value` after all replacements; NOTHING if it was removed."""
    final = value
    while final.forward is not None:
        final = final.forward
    while value.forward is not None:
        following = value.forward
        value.forward = final
        value = following
    return final


def resolve_args(inst: Instruction) -> None:
    index = 0
    for arg in inst.args:
        if arg.forward is not None:
            inst.args[index] = resolve(arg)
        index += 1  # noqa: SIM113 - compiled, this is the optimizer's hottest loop


class Block(Instruction):
    """A block, which is also its OpLabel: branches and phis have blocks as operands."""

    def __init__(self) -> None:
        super().__init__(Op.Label, NOTHING, [])
        self.phis: list[Instruction] = []  # the args of each are value, block, value, block...
        self.body: list[Instruction] = []
        self.merge: Instruction | None = None  # an OpSelectionMerge or OpLoopMerge
        self.terminator = NOTHING
        self.notes = NO_NOTES  # shared, and so not to be edited, while it is empty
        # The rest is filled in by analysis.flow, and holds until control flow changes.
        self.index = -1  # in structured order; -1 if not even a merge instruction leads here
        self.reachable = False
        self.successors: list[Block] = []  # without repeats
        self.predecessors: list[Block] = []  # likewise, and unreachable ones too
        self.dominator: Block | None = None
        self.tree_start = 0
        self.tree_size = 0
        # Headers of the innermost constructs around it. A header is outside its own.
        self.header: Block | None = None
        self.loop: Block | None = None
        self.breakable: Block | None = None  # a loop or a switch
        self.in_continue = False  # of any loop around it

    def instructions(self) -> list[Instruction]:
        """Its phis, body and terminator, in a new list."""
        found = self.phis + self.body
        found.append(self.terminator)
        return found

    def merge_block(self) -> Block | None:
        return None if self.merge is None else cast(Block, self.merge.args[0])

    def continue_block(self) -> Block | None:
        merge = self.merge
        return cast(Block, merge.args[1]) if merge is not None and len(merge.args) > 1 else None

    def is_loop_header(self) -> bool:
        return self.merge is not None and self.merge.op == Op.LoopMerge

    def targets(self) -> list[Block]:
        """Where its terminator branches, in order and with repeats."""
        op = self.terminator.op
        if op == Op.Branch:
            return [cast(Block, self.terminator.args[0])]
        if op == Op.BranchConditional:
            return [cast(Block, self.terminator.args[1]), cast(Block, self.terminator.args[2])]
        if op == Op.Switch:
            return cast("list[Block]", self.terminator.args[1:])
        return []

    def dominates(self, other: Block) -> bool:
        """An unreachable block dominates none, and none dominates it."""
        return self.tree_start <= other.tree_start < self.tree_start + self.tree_size

    def set_merge(self, op: int, args: list[Instruction], control: int = 0) -> None:
        self.merge = Instruction(op, NOTHING, args, (control,))
        self.merge.block = self

    def append(self, inst: Instruction) -> Instruction:
        inst.block = self
        self.body.append(inst)
        return inst

    def add_phi(self, type: Instruction, args: list[Instruction]) -> Instruction:
        phi = Instruction(Op.Phi, type, args)
        phi.block = self
        self.phis.append(phi)
        return phi

    def add_note(self, note: Note) -> None:
        if self.notes:
            self.notes.append(note)
        else:
            self.notes = [note]

    def end_with(self, op: int, args: list[Instruction], literals: tuple[int, ...] = ()) -> None:
        """Give it a new terminator, at the old one's location."""
        terminator = Instruction(op, NOTHING, args, literals)
        terminator.block = self
        terminator.location = self.terminator.location
        self.terminator = terminator

    def settle(self, operands: bool) -> None:
        if self.notes:
            self._move_notes_off_removed()
        if self.phis:
            self.phis = settled(self.phis, operands)
        self.body = settled(self.body, operands)
        if operands:
            resolve_args(self.terminator)
            if self.merge is not None:
                resolve_args(self.merge)

    def drop_moved(self) -> None:
        """Let go of the instructions that another block has taken. Their notes stay here."""
        if self.notes:
            self._move_notes_off_removed()
        self.body = [inst for inst in self.body if inst.block is self]

    def _move_notes_off_removed(self) -> None:
        survivors: dict[Instruction, Instruction] = {}
        following = self.terminator
        for inst in reversed(self.body):
            if inst.forward is None and inst.block is self:
                following = inst
            else:
                survivors[inst] = following
        for note in self.notes:
            note.narrow()
            if note.before is not None:
                note.before = survivors.get(note.before, note.before)


def settled(instructions: list[Instruction], operands: bool = True) -> list[Instruction]:
    """Those that are neither replaced nor removed, with their operands resolved."""
    gone = False
    for inst in instructions:
        if inst.forward is not None:
            gone = True
        elif operands:
            resolve_args(inst)
    return [inst for inst in instructions if inst.forward is None] if gone else instructions


# The keys of a function's cache. They are bits, so that a step can name those that it keeps.
FLOW: Final = 1
UNIFORMITY: Final = 2
INDUCTION: Final = 4


class Analysis:
    """What a function caches."""


class Function(Instruction):
    """A function, which is also its OpFunction: `type` is what it returns, `args[0]` its type."""

    def __init__(
        self, type: Instruction, args: list[Instruction], literals: tuple[int, ...]
    ) -> None:
        super().__init__(Op.Function, type, args, literals)
        self.parameters: list[Instruction] = []
        self.variables: list[Instruction] = []  # written at the start of the first block
        self.blocks: list[Block] = []  # none if it is only declared
        self.definition: Instruction | None = None  # its DebugFunctionDefinition
        self.trailer: list[Instruction] = []  # non-semantic instructions after its end
        self.analyses: dict[int, Analysis] = {}
        self.in_order = True  # whether `blocks` still has dominators first
        self._replacements = self._departures = -1  # as counted when it last settled

    def instructions(self) -> list[Instruction]:
        """Its variables and the instructions of all its blocks, in a new list."""
        found = self.variables.copy()
        for block in self.blocks:
            if block.phis:
                found.extend(block.phis)
            found.extend(block.body)
            found.append(block.terminator)
        return found

    def new_block(self) -> Block:
        """An empty block. It finds its place in the order when control flow is next analysed."""
        block = Block()
        self.blocks.append(block)
        self.control_changed()
        return block

    def add_variable(self, variable: Instruction) -> Instruction:
        variable.block = self.blocks[0]
        self.variables.append(variable)
        return variable

    def control_changed(self) -> None:
        """Call this after any edit of an edge or a merge instruction."""
        self.keep_analyses(0)
        self.in_order = False

    def keep_analyses(self, keys: int) -> None:
        """Forget all others."""
        for key in [key for key in self.analyses if not key & keys]:
            del self.analyses[key]

    def settle(self) -> None:
        """Carry out all replacements and removals, of blocks too."""
        if self._departures == _COUNTER.departures:
            return
        operands = self._replacements != _COUNTER.replacements
        self._replacements, self._departures = _COUNTER.replacements, _COUNTER.departures
        self.variables = settled(self.variables)
        self.blocks = [block for block in self.blocks if block.forward is None]
        for block in self.blocks:
            block.settle(operands)

    def size(self) -> int:
        """Its instructions, counting each label and terminator as one."""
        size = len(self.variables)
        for block in self.blocks:
            size += len(block.phis) + len(block.body) + 2
        return size
