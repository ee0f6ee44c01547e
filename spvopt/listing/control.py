"""Control flow as `if`, `loop` and `switch`, with labels and `goto` for whatever is left.

Every block is written once. A merge block, a continue target or a case goes where its construct
puts it. A block with one way in goes there. Any other is a join, and follows its dominator.
"""

from __future__ import annotations

from bisect import bisect_right
from typing import Final, NamedTuple, cast

from spvopt.ir.core import Block
from spvopt.ir.operands import switch_cases
from spvopt.listing.layout import Braces, If, Suite
from spvopt.listing.operations import expression_of
from spvopt.listing.statements import Statements
from spvopt.listing.terms import Terms, attribute, number_text
from spvopt.spec.opcodes import Op

_PLAIN_EXITS: Final = {Op.Return: "return;", Op.Kill: "discard;", Op.Unreachable: "unreachable;"}


class Place(NamedTuple):
    """Where a statement stands, and so what each way of leaving it leads to."""

    suite: Suite
    follow: Block | None = None  # by running off the end of the suite
    breaks_to: Block | None = None
    continues_to: Block | None = None
    falls_to: Block | None = None
    loop: Block | None = None  # the header of the innermost one


class Structure:
    """`blocks` are in structured order, with control flow analysed."""

    def __init__(self, blocks: list[Block], statements: Statements, terms: Terms) -> None:
        self._statements = statements
        self._terms = terms
        self._owners = _owners(blocks)
        self._sources = {block: _only_way_in(block) for block in blocks}
        self._joins: dict[Block, list[Block]] = {}  # by dominator
        # The blocks whose phis are declared at the end of each block, or ahead of each loop.
        self._declares: dict[Block, list[Block]] = {}
        for block in blocks:
            if block.dominator and not (block in self._owners or self._sources[block]):
                self._joins.setdefault(block.dominator, []).append(block)
            if block.phis:
                self._declares.setdefault(self._declarer(block), []).append(block)
        self._pending: list[tuple[Block, Place]] = []
        self._starts: dict[Block, tuple[Suite, int]] = {}
        self._labelled: dict[Block, None] = {}
        self._continued: set[Block] = set()  # the targets of `continue` statements
        self._loops: list[tuple[Braces, Block, Suite]] = []  # with the continuing part of each
        self._switches: list[Braces] = []  # those that can do without an empty default
        self.body = self._function(blocks)

    def _function(self, blocks: list[Block]) -> Suite:
        body: Suite = []
        for start in blocks:
            if start in self._starts or _is_placeholder(start):
                continue
            if start is not blocks[0]:  # nothing leads here, or only what never runs
                self._labelled[start] = None
            self._pending.append((start, Place(body)))
            while self._pending:
                self._block(*self._pending.pop())
        self._add_labels(body)
        for loop, latch, continuing in self._loops:
            apart = continuing and (latch in self._continued or not latch.reachable)
            loop.body += [Braces("continuing", continuing)] if apart else continuing
        for switch in self._switches:
            last = switch.body[-1]
            if isinstance(last, Braces) and last.head == "default" and not last.body:
                switch.body.pop()
        if body[-1:] == ["return;"] and not self._labelled:
            body.pop()
        return body

    def _add_labels(self, body: Suite) -> None:
        """From the last to the first, so that the positions noted earlier still hold."""
        for block, (suite, position) in reversed(self._starts.items()):
            if block in self._labelled:
                suite.insert(position, f"{self._terms.names.of(block)}:")
        for block in self._labelled:
            if block not in self._starts:
                body += [f"{self._terms.names.of(block)}:", _PLAIN_EXITS[Op.Unreachable]]

    def _declarer(self, block: Block) -> Block:
        return self._owners.get(block) or block.dominator or self._sources[block] or block

    def _starts_phis(self, source: Block, target: Block) -> bool:
        """Whether the declaration of the target's phis gives them their values for this edge."""
        ahead_of_loop = source.is_loop_header() and target in self._owners
        return self._declarer(target) is source and source is not target and not ahead_of_loop

    def _block(self, block: Block, place: Place) -> None:
        self._starts[block] = place.suite, len(place.suite)
        started: list[str] = []
        for target in self._declares.get(block, ()):
            if self._starts_phis(block, target):
                started += self._statements.declare_phis(target, block)
            else:
                place.suite.extend(self._statements.declare_phis(target, None))
        merge = block.merge_block()
        if merge is not None and self._owners.get(merge) is block and not _is_placeholder(merge):
            self._pending.append((merge, place))
        if block.is_loop_header():
            place = self._loop(block, place)
        elif merge is not None and self._owners.get(merge) is block:
            place = place._replace(follow=merge)
        for join in reversed(self._joins.get(block, ())):
            self._pending.append((join, place))
            place = place._replace(follow=join)
        place.suite.extend([*self._statements.of[block], *started])

        terminator = block.terminator
        if terminator.op == Op.Branch:
            self._jump(block, block.successors[0], place)
        elif terminator.op == Op.BranchConditional:
            self._if(block, place)
        elif terminator.op == Op.Switch:
            self._switch(block, place)
        elif terminator.op == Op.ReturnValue:
            place.suite.append(f"return {self._terms.text(terminator.args[0])};")
        elif terminator.op in _PLAIN_EXITS:
            place.suite.append(_PLAIN_EXITS[terminator.op])
        else:
            place.suite.append(f"{expression_of(terminator, self._terms).text};")

    def _loop(self, header: Block, place: Place) -> Place:
        """Opens the loop, and returns the place of its body."""
        merge, latch = header.merge_block(), cast(Block, header.continue_block())
        loop = Braces(f"{self._hints(header)}loop")
        place.suite.append(loop)
        if self._owners.get(latch) is header:
            continuing: Suite = []
            self._loops.append((loop, latch, continuing))
            self._pending.append((latch, Place(continuing, header, merge, loop=header)))
        return Place(loop.body, latch, merge, latch, loop=header)

    def _if(self, block: Block, place: Place) -> None:
        condition = self._terms.of(block.terminator.args[0])
        first, second = block.targets()
        selects = block.merge is not None and not block.is_loop_header()
        guards = not selects and self._leaves(block, first, place)
        if not selects and not guards and self._leaves(block, second, place):
            condition, first, second = condition.negated(), second, first
            guards = True
        statement = If(condition, [], [], self._hints(block) if selects else "")
        place.suite.append(statement)
        if first is not second:
            self._jump(block, first, place._replace(suite=statement.then))
            if not guards:
                place = place._replace(suite=statement.otherwise)
        self._jump(block, second, place)

    def _switch(self, block: Block, place: Place) -> None:
        selector = block.terminator.args[0]
        default, *targets = block.targets()
        labels: dict[Block, list[str]] = {}
        for value, target in zip(switch_cases(block.terminator), targets, strict=True):
            labels.setdefault(target, []).append(number_text(selector.type, value))
        labels.setdefault(default, []).append("default")
        switch = Braces(f"{self._hints(block)}switch {self._terms.text(selector)}")
        place.suite.append(switch)
        cases = [t for t in labels if self._owners.get(t) is block and t is not block.merge_block()]
        falls = _fallthroughs(block, cases)
        fallen_into = set(falls.values())
        if default not in fallen_into:
            self._switches.append(switch)
        own = set(cases)
        for first in labels:
            each = None if first in fallen_into else first
            while each is not None:
                names = labels[each]
                case = Braces("default" if names == ["default"] else f"case {', '.join(names)}")
                switch.body.append(case)
                inner = place._replace(
                    suite=case.body, breaks_to=place.follow, falls_to=falls.get(each)
                )
                if each in own:
                    self._pending.append((each, inner))
                else:
                    self._jump(block, each, inner)
                each = falls.get(each)

    def _leaves(self, source: Block, target: Block, place: Place) -> bool:
        """Whether the branch ends in a statement such as `break`, after which nothing runs."""
        if target is place.follow:
            return False
        return not (target.successors and self._goes_here(source, target))

    def _goes_here(self, source: Block, target: Block) -> bool:
        placed = target in self._owners or target in self._starts
        return self._sources[target] is source and not placed

    def _jump(self, source: Block, target: Block, place: Place) -> None:
        suite = place.suite
        if not self._starts_phis(source, target):
            suite += self._statements.assign_phis(target, source)
        if target is place.follow:
            return
        if target is place.breaks_to:
            suite.append("break;")
        elif target is place.continues_to:
            self._continued.add(target)
            suite.append("continue;")
        elif target is place.falls_to:
            suite.append("fallthrough;")
        elif place.loop is not None and target is place.loop.merge_block():
            suite.append("break loop;")
        elif self._goes_here(source, target):
            self._pending.append((target, place))
        else:
            self._labelled[target] = None
            suite.append(f"goto {self._terms.names.of(target)};")

    def _hints(self, header: Block) -> str:
        merge = header.merge
        if merge is None or not merge.literals[0]:
            return ""
        control, *parameters = self._terms.operands(merge)[1 + header.is_loop_header() :]
        *others, last = control.split("|")
        return "".join(attribute(name, []) for name in others) + attribute(last, parameters)


def _owners(blocks: list[Block]) -> dict[Block, Block]:
    """For each merge block, continue target and case, the header that places it."""
    owners: dict[Block, Block] = {}
    for block in blocks:
        for owned in (block.merge_block(), block.continue_block()):
            if owned is not None and 0 <= block.index < owned.index:
                owners.setdefault(owned, block)
    for block in blocks:
        if block.terminator.op == Op.Switch:
            for case in block.successors:
                if case.header is block:
                    owners.setdefault(case, block)
    return owners


def _only_way_in(block: Block) -> Block | None:
    """A loop's back edge does not count, nor does an edge from dead code into live code."""
    sources = [
        source
        for source in block.predecessors
        if (source.reachable or not block.reachable)
        and (source.index >= 0 or block.index < 0)
        and not (block.is_loop_header() and source.index >= block.index >= 0)
    ]
    return sources[0] if len(sources) == 1 else None


def _fallthroughs(header: Block, cases: list[Block]) -> dict[Block, Block]:
    """The later case that each runs into. In structured order, a case's blocks follow it."""
    ordered = sorted(cases, key=lambda case: case.index)
    falls: dict[Block, Block] = {}
    for case in ordered:
        for source in case.predecessors:
            at = bisect_right(ordered, source.index, key=lambda each: each.index)
            if at and source is not header and source.index < case.index:
                falls.setdefault(ordered[at - 1], case)
                break
    return falls


def _is_placeholder(block: Block) -> bool:
    """Whether it is there only because a construct must name a merge block."""
    empty = not (block.predecessors or block.reachable or block.body or block.phis)
    return empty and block.terminator.op == Op.Unreachable
