"""A function's edges, and the rules of structured control flow.

analysis.flow puts each block in a construct by a depth-first walk that visits merge blocks first.
If every edge then stays in its construct or takes one of that construct's exits, each construct
has a single entry, so the walk has found the constructs that structural dominance defines. One
look at each edge therefore decides everything, however deep the nesting.
"""

from __future__ import annotations

from spvopt.analysis.dominators import reverse_postorder
from spvopt.analysis.flow import flow_of
from spvopt.hints import cast
from spvopt.ir.core import Block, Function, Instruction
from spvopt.spec.opcodes import Op
from spvopt.validation.facts import Facts, Violation, require, require_at_most


def check_control_flow(facts: Facts, function: Function) -> None:
    """Afterwards the function's flow analysis can be used."""
    blocks = function.blocks
    headers: dict[Instruction, Block] = {}
    for block in blocks:
        for target in block.targets():
            _require_local(function, block.terminator, target)
            require(target is not blocks[0], block.terminator, "{} is the first block", target)
        merge = block.merge
        if merge is not None:
            for named in merge.args:
                _require_local(function, merge, named)
            rule = "{} is already the merge block of another header"
            require(merge.args[0] not in headers, merge, rule, merge.args[0])
            headers[merge.args[0]] = block
    order = flow_of(function).order
    for block in blocks:
        dominator = block.dominator
        if dominator is not None and dominator.serial > block.serial:
            raise Violation(block, "a block must come after its dominator, {}", dominator)
    if facts.shader and len(blocks) + len(headers) > 1:
        try:
            _Structure(order, headers, facts.options.max_control_flow_nesting_depth).check()
            if len(order) < len(blocks):
                _check_stranded([block for block in blocks if block.index < 0])
        except Violation as violation:
            if facts.strict or not any(_is_shapeless_loop(block, blocks[0]) for block in blocks):
                raise
            facts.shapeless_loop = violation


def _is_shapeless_loop(header: Block, entry: Block) -> bool:
    """Whether its continue construct takes in its own merge block, which spirv-val overlooks."""
    again, merge = header.continue_block(), header.merge_block()
    if again is not header or merge is None:
        return again is entry
    return any(source.index >= merge.index > header.index for source in header.predecessors)


def _require_local(function: Function, inst: Instruction, block: Instruction) -> None:
    ours = function.serial < block.serial <= function.blocks[-1].serial
    require(ours, inst, "{} belongs to another function", block)


class _Construct:
    def __init__(self, header: Block | None, parent: _Construct | None, continues: bool) -> None:
        self.header = header  # of its loop, for a continue construct; None for the function
        self.continues = continues
        self.depth: int = 0 if parent is None else parent.depth + 1
        self.in_continue: bool = continues or (parent is not None and parent.in_continue)
        # Where a branch may leave it for, besides its merge block.
        self.loop: Block | None = None
        self.breakable: Block | None = None
        if header is not None and parent is not None:
            is_loop = header.is_loop_header()
            self.loop = header if is_loop else parent.loop
            breaks = is_loop or header.terminator.op == Op.Switch
            self.breakable = header if breaks else parent.breakable


class _Structure:
    def __init__(
        self, order: list[Block], headers: dict[Instruction, Block], max_depth: int
    ) -> None:
        self.max_depth = max_depth
        self.order = order
        self.headers = headers  # by merge block
        # By index, the construct that a block is in. A header is outside its own.
        self.around = [_Construct(None, None, False)] * len(order)
        self.opened: dict[Block, _Construct] = {}
        self.continued: dict[Block, _Construct] = {}
        self.back_edges: dict[Block, Block] = {}
        self.has_doubtful_selection = False
        self.switches: list[Block] = []

    def check(self) -> None:
        for block in self.order:
            self._visit(block)
        for header in self.opened:
            if header.is_loop_header():
                rule = "a loop needs a back edge from its continue construct"
                require(header in self.back_edges, cast(Instruction, header.merge), rule)
        if self.has_doubtful_selection:
            _check_selections(self.order)
        if self.switches:
            from spvopt.validation.switches import check_switches

            check_switches(self.order, self.switches)

    def _visit(self, block: Block) -> None:
        header, merge, terminator = block.header, block.merge, block.terminator
        inside = self.around[block.index]
        if header is not None:
            in_continue = header in self.continued and block.index >= _continue_index(header)
            inside = self.continued[header] if in_continue else self.opened[header]
            self.around[block.index] = inside
        if merge is not None:
            inside = self._open(block, merge, inside)
        elif not block.successors and inside.in_continue:
            rule = "every path through a continue construct must reach the back edge"
            raise Violation(terminator, rule)
        stays = 0
        for target in block.successors:
            if target.index <= block.index:
                self._back_edge(block, inside, target)
            elif not self._is_exit(block, inside, target):
                self._check_inner_edge(block, inside, target)
                stays += 1
        if terminator.op == Op.Switch:
            require(merge is not None, terminator, "a switch needs an OpSelectionMerge")
            self.switches.append(block)
        elif stays == 2 and (merge is None or merge.op == Op.LoopMerge):
            self.has_doubtful_selection = True

    def _open(self, header: Block, merge: Instruction, outer: _Construct) -> _Construct:
        construct = self.opened[header] = _Construct(header, outer, False)
        require_at_most(self.max_depth, construct.depth, merge, "levels of control flow")
        end = cast(Block, merge.args[0])
        rule = "a header must dominate its merge block, {}, and share a construct with it"
        require(end.index > header.index and end.header is header.header, merge, rule, end)
        if header.header is not None and header.header in self.continued:
            boundary = _continue_index(header.header)
            require((header.index >= boundary) == (end.index >= boundary), merge, rule, end)
        target = header.continue_block()
        if target is None:
            return construct
        if target is header:
            self.opened[header] = _Construct(header, outer, True)
            return self.opened[header]
        rule = "the continue target, {}, must be in the loop, and not be a merge block"
        owner = self.headers.get(target)
        is_merge = owner is not None and owner.index >= 0
        require(target.header is header and not is_merge, merge, rule, target)
        self.continued[header] = _Construct(header, outer, True)
        return construct

    def _back_edge(self, block: Block, inside: _Construct, target: Block) -> None:
        branch = block.terminator
        require(target.is_loop_header(), branch, "{} is not a loop header to go back to", target)
        rule = "only the continue construct of {} can branch back to it, and not from a nested one"
        require(inside.continues and inside.header is target, branch, rule, target)
        require(target not in self.back_edges, branch, "{} already has a back edge", target)
        self.back_edges[target] = block
        rule = "the back edge of {} must end its continue construct"
        require(block is target or target.continue_block() is not target, branch, rule, target)
        for other in block.successors:
            require(other is target or other is target.merge_block(), branch, rule, target)

    def _is_exit(self, block: Block, inside: _Construct, target: Block) -> bool:
        header, loop, breakable = inside.header, inside.loop, inside.breakable
        if header is None:
            return False
        if loop is not None:
            if target is loop.continue_block():
                return True
            if target is loop.merge_block():
                if loop.continue_block() is loop or block.index >= _continue_index(loop):
                    rule = "only the back-edge block can leave the continue construct of {}"
                    require(loop in block.successors, block.terminator, rule, loop)
                return True
        if target is header.merge_block():
            return True
        return breakable is not None and target is breakable.merge_block()

    def _check_inner_edge(self, block: Block, inside: _Construct, target: Block) -> None:
        header, branch = inside.header, block.terminator
        owner = self.headers.get(target)
        if owner is not None and owner.index >= 0:
            rule = "this is neither a structured exit nor inside the construct that {} ends"
            raise Violation(branch, rule, target)
        same = target.header is header
        if same and header is not None and header in self.continued:
            same = inside.continues == (target.index > _continue_index(header))
        rule = "the branch to {} crosses the edge of a construct, but is not a structured exit"
        require(same, branch, rule, target)


def _continue_index(loop: Block) -> int:
    return cast(Block, loop.continue_block()).index


def _structural_successors(block: Block) -> list[Block]:
    named = [] if block.merge is None else cast("list[Block]", block.merge.args)
    return named + block.successors


def _check_stranded(blocks: list[Block]) -> None:
    """Blocks that nothing leads to form no constructs, but still cycle only through loops."""
    numbers = {block: number for number, block in enumerate(blocks)}
    edges = [[numbers[t] for t in _structural_successors(b) if t.index < 0] for b in blocks]
    entered = {number for targets in edges for number in targets}
    edges.append(sorted(range(len(blocks)), key=entered.__contains__))
    ranks = {number: rank for rank, number in enumerate(reverse_postorder(edges, len(blocks)))}
    for block in blocks:
        for target in block.successors:
            if target.index < 0 and ranks[numbers[target]] <= ranks[numbers[block]]:
                rule = "{} is not a loop header to go back to"
                require(target.is_loop_header(), block.terminator, rule, target)
        continued = block.continue_block()
        if continued is not None:
            rule = "the continue target, {}, must be in the loop"
            require(continued.index < 0, cast(Instruction, block.merge), rule, continued)


def _check_selections(order: list[Block]) -> None:
    """A two-way branch without a merge may lead to only one block that no earlier one names."""
    edges = [[target.index for target in _structural_successors(block)] for block in order]
    seen: set[Instruction] = set()
    for index in reverse_postorder(edges, 0):
        block = order[index]
        merge, branch = block.merge, block.terminator
        if merge is not None:
            seen.update(merge.args)
        if branch.op != Op.Branch:
            before = len(seen)
            seen.update(block.successors)
            selects = merge is not None and merge.op == Op.SelectionMerge
            rule = "a selection needs an OpSelectionMerge, unless one way is a break or a continue"
            require(selects or len(seen) - before < 2, branch, rule)
