"""Control flow as `if`, `loop` and `switch`, with labels and `goto` for whatever is left.

Every block is written once. A merge block, a continue target or a case goes where its construct
puts it, a block with one way in goes there, and any other is a join, which gets a label.
"""

from __future__ import annotations

from typing import Final, NamedTuple, cast

from spvopt.ir.core import Block, Instruction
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
    ends_function: bool = False

    def inside(self, suite: Suite, follow: Block | None) -> Place:
        ends_function = self.ends_function and follow is None
        return self._replace(suite=suite, follow=follow, ends_function=ends_function)


class Structure:
    """`blocks` are in structured order, with control flow analysed."""

    def __init__(self, blocks: list[Block], statements: Statements, terms: Terms) -> None:
        self._statements = statements
        self._terms = terms
        self._pending: list[tuple[Block, Place]] = []
        self._starts: dict[Block, tuple[Suite, int]] = {}
        self._continuing: list[tuple[Braces, Braces]] = []  # each goes last in its loop
        self._labelled: set[Block] = set()
        self._owners: dict[Block, Block] = {}  # the header that places each of these blocks
        for block in blocks:
            for owned in (block.merge_block(), block.continue_block()):
                if owned is not None and owned is not block and block.index >= 0:
                    self._owners.setdefault(owned, block)
        for block in blocks:
            if block.merge is not None and block.terminator.op == Op.Switch:
                for case in block.successors:
                    if case.dominator is block:
                        self._owners.setdefault(case, block)
        # The blocks whose phis are declared at the end of each block, or ahead of each loop.
        self._declares: dict[Block, list[Block]] = {}
        for block in blocks:
            if block.phis:
                self._declares.setdefault(self._declarer(block), []).append(block)
        self.body = self._function(blocks)

    def _function(self, blocks: list[Block]) -> Suite:
        body: Suite = []
        joins = [block for block in blocks[1:] if block.reachable and self._is_join(block)]
        follows = dict(zip([blocks[0], *joins], joins, strict=False))
        last = joins[-1] if joins else blocks[0]
        others = [block for block in blocks if not block.reachable and not _is_placeholder(block)]
        for start in [blocks[0], *joins, *others]:
            if start in self._starts:
                continue
            if not start.reachable:
                self._labelled.add(start)
            alone = start is last and all(block in self._owners for block in others)
            self._pending.append((start, Place(body, follows.get(start), ends_function=alone)))
            while self._pending:
                self._block(*self._pending.pop())
        self._add_labels(body)
        for loop, continuing in self._continuing:
            loop.body += [continuing] if continuing.body else []
        return body

    def _add_labels(self, body: Suite) -> None:
        """Suite by suite, from the end, so that the positions noted earlier still hold."""
        for block, (suite, position) in reversed(self._starts.items()):
            if block in self._labelled:
                suite.insert(position, f"{self._terms.names.of(block)}:")
        for block in sorted(self._labelled - self._starts.keys(), key=lambda block: block.serial):
            body += [f"{self._terms.names.of(block)}:", _PLAIN_EXITS[Op.Unreachable]]

    def _is_join(self, block: Block) -> bool:
        """A loop's back edge needs no label, so it does not count."""
        ways_in = sum(
            source.reachable and not (block.is_loop_header() and block.dominates(source))
            for source in block.predecessors
        )
        return ways_in > 1 and block not in self._owners

    def _declarer(self, block: Block) -> Block:
        return self._owners.get(block) or block.dominator or block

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
        if block.is_loop_header():
            place = self._loop(block, place)
        place.suite.extend([*self._statements.of[block], *started])
        terminator = block.terminator
        if terminator.op == Op.Branch:
            self._jump(block, block.successors[0], place)
        elif terminator.op in (Op.BranchConditional, Op.Switch):
            merge = None if block.is_loop_header() else block.merge_block()
            if merge is not None:
                self._place_owned(block, merge, place)
            if terminator.op == Op.Switch:
                self._switch(block, merge, place)
            else:
                self._if(block, merge, place)
        elif terminator.op == Op.ReturnValue:
            place.suite.append(f"return {self._terms.text(terminator.args[0])};")
        elif terminator.op not in _PLAIN_EXITS:
            place.suite.append(f"{expression_of(terminator, self._terms).text};")
        elif not (terminator.op == Op.Return and place.ends_function):
            place.suite.append(_PLAIN_EXITS[terminator.op])

    def _place_owned(self, header: Block, block: Block, place: Place) -> None:
        if self._owners.get(block) is header and not _is_placeholder(block):
            self._pending.append((block, place))

    def _loop(self, header: Block, place: Place) -> Place:
        """Opens the loop, and returns the place of its body."""
        merge, latch = cast(Block, header.merge_block()), cast(Block, header.continue_block())
        loop = Braces(f"{self._hints(header)}loop")
        place.suite.append(loop)
        self._place_owned(header, merge, place)
        if self._owners.get(latch) is header:
            continuing = Braces("continuing")
            self._continuing.append((loop, continuing))
            self._pending.append((latch, Place(continuing.body, header, merge, loop=header)))
        return Place(loop.body, latch, merge, latch, None, header)

    def _if(self, block: Block, merge: Block | None, place: Place) -> None:
        condition = self._terms.of(block.terminator.args[0])
        first, second = block.targets()
        if merge is None and self._leaves(block, second, place):
            condition, first, second = condition.negated(), second, first
        statement = If(condition, [], [], "" if merge is None else self._hints(block))
        place.suite.append(statement)
        self._jump(block, first, place.inside(statement.then, merge or place.follow))
        if merge is None and self._leaves(block, first, place) and first is not second:
            self._jump(block, second, place)
        else:
            self._jump(block, second, place.inside(statement.otherwise, merge or place.follow))

    def _switch(self, block: Block, merge: Block | None, place: Place) -> None:
        terms, selector = self._terms, block.terminator.args[0]
        default, *targets = block.targets()
        labels: dict[Block, list[str]] = {}
        for value, target in zip(switch_cases(block.terminator), targets, strict=True):
            labels.setdefault(target, []).append(number_text(selector.type, value))
        labels.setdefault(default, []).append("default")
        switch = Braces(f"{self._hints(block)}switch {terms.text(selector)}")
        place.suite.append(switch)
        inner = place.inside(switch.body, merge or place.follow)
        inner = inner._replace(breaks_to=merge, falls_to=None)
        order = sorted(labels, key=lambda target: target.index)
        for target, following in zip(order, [*order[1:], None], strict=True):
            names = labels[target]
            case = Braces("default" if names == ["default"] else f"case {', '.join(names)}")
            if target is not merge and self._owners.get(target) is block:
                self._pending.append((target, inner._replace(suite=case.body, falls_to=following)))
            else:
                self._jump(block, target, inner._replace(suite=case.body))
            if target is not default or target is not merge:
                switch.body.append(case)

    def _leaves(self, source: Block, target: Block, place: Place) -> bool:
        """Whether the branch is a statement such as `break`, after which nothing runs."""
        return target is not place.follow and not self._goes_here(source, target)

    def _goes_here(self, source: Block, target: Block) -> bool:
        if target in self._owners or target in self._starts or target.dominator is not source:
            return False
        return not self._is_join(target)

    def _jump(self, source: Block, target: Block, place: Place) -> None:
        suite = place.suite
        if not self._starts_phis(source, target):
            suite += self._statements.assign_phis(target, source)
        if target is place.follow:
            return
        if target is place.breaks_to:
            suite.append("break;")
        elif target is place.continues_to:
            suite.append("continue;")
        elif target is place.falls_to:
            suite.append("fallthrough;")
        elif place.loop is not None and target is place.loop.merge_block():
            suite.append("break loop;")
        elif self._goes_here(source, target):
            self._starts[target] = suite, len(suite)
            self._pending.append((target, place))
        else:
            self._labelled.add(target)
            suite.append(f"goto {self._terms.names.of(target)};")

    def _hints(self, header: Block) -> str:
        merge: Instruction | None = header.merge
        if merge is None or not merge.literals[0]:
            return ""
        control, *parameters = self._terms.operands(merge)[len(merge.args) :]
        *others, last = control.split("|")
        return "".join(attribute(name, []) for name in others) + attribute(last, parameters)


def _is_placeholder(block: Block) -> bool:
    """Whether it is there only because a construct must name a merge block."""
    return not (block.reachable or block.body or block.phis) and (
        block.terminator.op == Op.Unreachable
    )
