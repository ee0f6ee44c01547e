"""Control flow: structured order, edges, dominators and constructs.

The results are fields of each Block, and hold until `Function.control_changed`.
"""

from __future__ import annotations

from spvopt.analysis.dominators import DominatorTree
from spvopt.hints import Final, cast
from spvopt.ir.core import FLOW, NOTHING, Analysis, Block, Function, Instruction
from spvopt.spec.opcodes import Op

_UNSEEN: Final = -1
_SEEN: Final = -2
_CLIMBS_PER_BLOCK: Final = 8

MOST_NESTING: Final = 1023  # SPIR-V's limit


class Flow(Analysis):
    def __init__(self, order: list[Block], reducible: bool) -> None:
        # Reverse postorder, counting merge blocks and continue targets as successors. So a
        # construct is a run of blocks, with its continue construct last and its merge next.
        self.order = order
        self.reducible = reducible  # every cycle goes through a block that dominates it

    def construct(self, header: Block) -> list[Block]:
        """The blocks from a header up to, but without, its merge block."""
        merge = header.merge_block()
        assert merge is not None
        return self.order[header.index : merge.index]


def flow_of(function: Function) -> Flow:
    """The analysis of a settled function with a body. After an edit it also sorts the blocks."""
    cached = function.analyses.get(FLOW)
    if cached is not None:
        return cast(Flow, cached)
    for block in function.blocks:
        _reset(block)
    order = _structured_order(function.blocks[0])
    everything = order
    if len(order) < len(function.blocks):
        everything = order + [block for block in function.blocks if block.index < 0]
    latches: list[Block] = []
    for block in everything:
        repeats = False
        for target in block.successors:
            if target.index <= block.index and (not latches or latches[-1] is not block):
                latches.append(block)
            if target.predecessors and target.predecessors[-1] is block:
                repeats = True
            else:
                target.predecessors.append(block)
        if repeats:
            block.successors = list(dict.fromkeys(block.successors))
    reducible = _dominators_in_one_pass(order) and _is_reducible(latches)
    if not reducible:
        _dominators_of_any_graph(order)
        reducible = _is_reducible(latches)
    if not function.in_order:
        if everything is order:
            function.blocks = order.copy()
        else:  # dead blocks may use each other's values, so they keep their own order
            dead = [block for block in function.blocks if not block.reachable]
            function.blocks = [block for block in order if block.reachable] + dead
        function.in_order = True
    flow = function.analyses[FLOW] = Flow(order, reducible)
    return flow


def forget_dead_blocks(function: Function) -> None:
    """Bring the flow up to date after unreachable blocks were removed or emptied.

    Dominators and constructs stay as they are, so this is far cheaper than a new analysis.
    """
    flow = flow_of(function)
    function.keep_analyses(FLOW)
    flow.order = [block for block in flow.order if block.forward is None]
    touched: dict[Block, None] = {}
    for block in function.blocks:
        if not block.reachable:
            touched.update(dict.fromkeys(block.successors))
            block.successors = list(dict.fromkeys(block.targets())) if block.forward is None else []
    for index, block in enumerate(flow.order):
        block.index = index
    for block in touched:
        block.predecessors = [source for source in block.predecessors if source.reachable]
    for block in flow.order:
        if not block.reachable:
            for target in block.successors:
                target.predecessors.append(block)
                touched[target] = None
    for block in touched:
        block.predecessors.sort(key=lambda source: source.index)
    function.blocks = flow.order.copy()


def contains(header: Block, block: Block) -> bool:
    """Whether a block is the header of a construct or inside it."""
    merge = header.merge_block()
    return merge is not None and header.index <= block.index < merge.index


def nesting_depth(block: Block) -> int:
    depth, header = 0, block.header
    while header is not None:
        depth, header = depth + 1, header.header
    return depth


def innermost_loop(block: Block) -> Block | None:
    """The header of the loop that repeats a block, which may be the block itself."""
    return block if block.is_loop_header() else block.loop


def stays_in_scope(home: Block, block: Block) -> bool:
    """Whether a block that `home` dominates is still inside the construct around `home`."""
    header = home if home.is_loop_header() else home.header
    return header is None or contains(header, block)


def construct_owners(function: Function) -> dict[Block, Block]:
    """For each merge block and continue target, the header that names it."""
    owners: dict[Block, Block] = {}
    for block in function.blocks:
        if block.merge is not None:
            for named in block.merge.args:
                owners[cast(Block, named)] = block
    return owners


def incoming(phi: Instruction, predecessor: Block) -> Instruction:
    """The value that a phi takes from a block; NOTHING if it has none."""
    args = phi.args
    for at in range(0, len(args), 2):
        if args[at + 1] is predecessor:
            return args[at]
    return NOTHING


def back_edge_block(loop: Block) -> Block | None:
    """The block that branches back to a loop's header."""
    for predecessor in loop.predecessors:
        if predecessor.index >= loop.index:
            return predecessor
    return None


def common_dominator(first: Block, second: Block) -> Block:
    """Of two reachable blocks."""
    while first is not second:
        if first.index > second.index:
            first = cast(Block, first.dominator)
        else:
            second = cast(Block, second.dominator)
    return first


def _reset(block: Block) -> None:
    block.index = _UNSEEN
    block.reachable = block.in_continue = False
    end, old = block.terminator, block.successors
    if end.op == Op.Branch:
        stale = len(old) != 1 or old[0] is not end.args[0]
    else:
        stale = end.op != Op.BranchConditional or len(old) != 2
        stale = stale or old[0] is not end.args[1] or old[1] is not end.args[2]
    if stale:  # most are not, and a new list costs more than the rest of this
        block.successors = block.targets()
    block.predecessors = []
    block.dominator = block.header = block.loop = block.breakable = None
    block.tree_start = -1
    block.tree_size = 0


def _structured_order(entry: Block) -> list[Block]:
    """Also finds each block's constructs: an exit is always seen first from its own header."""
    order: list[Block] = []
    entry.index = _SEEN
    path = [entry]
    entry.tree_size = _edge_count(entry)  # until dominators are found: the edges left to follow
    while path:
        block = path[-1]
        if not block.tree_size:
            order.append(path.pop())
            continue
        block.tree_size -= 1
        target = _edge(block, block.tree_size)
        if target.index != _UNSEEN:
            continue
        target.index = _SEEN
        target.header = block.header
        target.loop = block.loop
        target.breakable = block.breakable
        target.in_continue = block.in_continue
        merge = block.merge
        if merge is not None and target is not merge.args[0]:
            target.header = block
            if merge.op == Op.LoopMerge:
                target.loop = target.breakable = block
                target.in_continue = block.in_continue or target is merge.args[1]
            elif block.terminator.op == Op.Switch:
                target.breakable = block
        path.append(target)
        target.tree_size = _edge_count(target)
    order.reverse()
    for index in range(len(order)):
        order[index].index = index
    return order


def _edge_count(block: Block) -> int:
    return len(block.successors) + (0 if block.merge is None else len(block.merge.args))


def _edge(block: Block, number: int) -> Block:
    """Its targets, then any continue target, then its merge block, which is followed first."""
    if block.merge is None or number < len(block.successors):
        return block.successors[number]
    return cast(Block, block.merge.args[_edge_count(block) - 1 - number])


def _dominators_in_one_pass(order: list[Block]) -> bool:
    """By forward edges alone, which is right for a reducible graph.

    False if it gave up: many exits from deep inside would make it climb the same long paths.
    """
    order[0].reachable = True
    climbs = _CLIMBS_PER_BLOCK * len(order)
    for block in order:
        dominator: Block | None = None
        for other in reversed(block.predecessors):
            if other.reachable and other.index < block.index:
                while dominator is not None and dominator is not other:
                    if dominator.index > other.index:
                        dominator = dominator.dominator
                    else:
                        other = cast(Block, other.dominator)
                    climbs -= 1
                if climbs < 0:
                    return False
                dominator = other
        if dominator is not None:
            block.dominator = dominator
            block.reachable = True
    for block in reversed(order):
        if block.reachable:
            block.tree_size += 1
            if block.dominator is not None:
                block.dominator.tree_size += block.tree_size
    free = [0] * len(order)
    for block in order:
        if block.reachable:
            block.tree_start = 0
            if block.dominator is not None:
                block.tree_start = free[block.dominator.index]
                free[block.dominator.index] += block.tree_size
            free[block.index] = block.tree_start + 1
    return True


def _is_reducible(latches: list[Block]) -> bool:
    """`latches` are the blocks with an edge that goes back in the order."""
    for block in latches:
        for successor in block.successors:
            if (
                successor.index <= block.index
                and block.reachable
                and not successor.dominates(block)
            ):
                return False
    return True


def _dominators_of_any_graph(order: list[Block]) -> None:
    tree = DominatorTree([[target.index for target in block.successors] for block in order])
    for index, block in enumerate(order):
        block.reachable = tree.start[index] >= 0
        block.dominator = order[tree.parent[index]] if tree.parent[index] >= 0 else None
        block.tree_start = tree.start[index]
        block.tree_size = tree.size[index]
