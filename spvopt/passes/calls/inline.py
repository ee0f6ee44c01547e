"""The inliner: replaces calls by their callees' bodies."""

from __future__ import annotations

from collections.abc import Callable

from spvopt.analysis.calls import CallGraph, callee_of
from spvopt.analysis.flow import MOST_NESTING, flow_of
from spvopt.hints import cast
from spvopt.ir.builder import Builder
from spvopt.ir.clone import Cloner, copy_of
from spvopt.ir.core import NO_NOTES, Block, Function, Instruction, resolve
from spvopt.ir.module import Module
from spvopt.passes.calls.kills import (
    KillWrappers,
    called_from_continue,
    ends_invocation,
    is_wrapper,
)
from spvopt.passes.calls.returns import has_single_return, single_return
from spvopt.passes.calls.scopes import InlinedLocations
from spvopt.passes.context import Context
from spvopt.passes.control.blocks import absorb
from spvopt.passes.control.edges import jump, move_end, rename_predecessors, split_block
from spvopt.passes.control.once import dissolve_single_runs
from spvopt.passes.control.unreachable import prune
from spvopt.spec.classes import is_return
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op


class _Template:
    """A callee made ready to copy: it has one return at most, outside every construct."""

    def __init__(self, function: Function, is_spare: bool) -> None:
        self.function = function
        self.is_spare = is_spare  # nothing else needs its code, so that can move
        self.kills = any(ends_invocation(block.terminator.op) for block in function.blocks)
        self.depths = _nesting_depths(function)
        self.depth = max(self.depths)
        self.in_continue = [block.in_continue for block in function.blocks]


class _Work:
    """A block that may hold calls, with what is known of the constructs around it."""

    def __init__(self, block: Block, depth: int, in_continue: bool) -> None:
        self.block = block
        self.depth = depth
        self.in_continue = in_continue


class Inliner:
    """Expands calls from the top down, so the work is linear in the code that comes out.

    With `consumes`, a function's only call takes its very code and leaves an empty shell, which
    the caller must sweep away.
    """

    def __init__(
        self,
        context: Context,
        graph: CallGraph,
        wanted: Callable[[Instruction], bool],
        consumes: bool = False,
    ) -> None:
        self.context = context
        self.module: Module = context.module
        self.wanted = wanted
        self.templates: dict[Function, _Template] = {}
        self.wrappers = KillWrappers(self.module)
        self.continued = set(called_from_continue(self.module, graph))
        self.remaining: list[Function] = []  # callees of the calls that stayed
        self.inlined = 0
        self.seams: set[Block] = set()  # blocks that start only because a call began or ended
        # Each function's only call, until that call or a copy of it is met.
        self.only_calls = {
            function: calls[0]
            for function, calls in graph.calls_to.items()
            if consumes and len(calls) == 1
            if function not in graph.roots and function not in graph.escaping
        }

    def expand(self, function: Function) -> None:
        self.templates.pop(function, None)  # it may be its own template, which is about to change
        before = self.inlined
        depths = _nesting_depths(function)
        pending = [
            _Work(block, depth, block.in_continue)
            for block, depth in zip(function.blocks, depths, strict=True)
        ]
        renamed: dict[Instruction, Instruction] = {}
        pending.reverse()
        while pending:
            self._expand_block(function, pending.pop(), pending, renamed)
        if self.inlined > before:
            for old, new in renamed.items():
                while new in renamed:
                    new = renamed[new]
                renamed[old] = new
            rename_predecessors(function.blocks, renamed)
            self._close_seams(function)
            function.settle()
            function.control_changed()
            prune(self.module, function, edges_changed=False)

    def _close_seams(self, function: Function) -> None:
        """Only the block before it leads to a seam, so this needs no analysis."""
        for block in function.blocks:
            while block not in self.seams and block.terminator.op == Op.Branch:
                following = cast(Block, block.terminator.args[0])
                if following not in self.seams:
                    break
                absorb(block, following)

    def _expand_block(
        self,
        function: Function,
        work: _Work,
        pending: list[_Work],
        renamed: dict[Instruction, Instruction],
    ) -> None:
        block = work.block
        calls = [inst for inst in block.body if inst.op == Op.FunctionCall]
        if not calls:
            return
        if block.is_loop_header() and any(self.wanted(call) for call in calls):
            # The back edge must keep its target, so the calls move to a block of their own.
            own_continue = block.continue_block() is block
            rest = split_block(function, block, 0)
            pending.append(_Work(rest, work.depth + 1, work.in_continue or own_continue))
            return
        body, notes, end = block.body[::-1], block.notes[::-1], Block()
        move_end(block, end)
        block.body, block.notes = [], NO_NOTES
        current = block
        while body:
            inst = body.pop()
            while notes and (notes[-1].before is None or notes[-1].before is inst):
                current.add_note(notes.pop())
            template = self._template_for(inst, work) if inst.op == Op.FunctionCall else None
            if template is None:
                current.append(inst)
                continue
            blocks = self._instantiate(function, current, inst, template)
            self.inlined += 1
            jump(current, blocks[0])
            current = function.new_block()
            self.seams.update((blocks[0], current))
            function.blocks += blocks
            for copy, depth, in_continue in zip(
                blocks, template.depths, template.in_continue, strict=True
            ):
                if is_return(copy.terminator.op):
                    _take_result(inst, copy)
                    jump(copy, current)
                pending.append(_Work(copy, work.depth + depth, work.in_continue or in_continue))
            if inst.forward is None and inst.type.op != Op.TypeVoid:
                inst.replace_with(self.module.constants.undef(inst.type))
        while notes:
            current.add_note(notes.pop())
        move_end(end, current)
        if current is not block:
            renamed[block] = current

    def _template_for(self, call: Instruction, work: _Work) -> _Template | None:
        callee = callee_of(call)
        is_spare = self.only_calls.pop(callee, None) is call
        if self.wanted(call):
            if callee not in self.templates:
                self.templates[callee] = _Template(self._prepare(callee), is_spare)
            template = self.templates[callee]
            if work.depth + template.depth > MOST_NESTING:
                self.context.warn(
                    f"a call stays, since control flow may nest only {MOST_NESTING} deep"
                )
            elif not (template.kills and work.in_continue):
                return template
            template.is_spare = False
        self.remaining.append(callee)
        return None

    def _prepare(self, callee: Function) -> Function:
        continued = callee in self.continued
        if not continued and has_single_return(callee) and all(b.reachable for b in callee.blocks):
            return callee
        copy = _copy_of_function(callee)
        prune(self.module, copy, edges_changed=False)
        if continued and not is_wrapper(callee):
            self.wrappers.wrap_in(copy)
        if single_return(self.module, copy, unreachable_too=continued):
            copy.settle()
            if not continued:
                dissolve_single_runs(self.module, copy)
        return copy

    def _instantiate(
        self, function: Function, current: Block, call: Instruction, template: _Template
    ) -> list[Block]:
        callee = template.function
        arguments = [resolve(argument) for argument in call.args[1:]]
        variables, blocks = (_take_code if template.is_spare else _copy_code)(callee, arguments)
        for variable in variables:
            function.add_variable(variable)
            # An initializer takes effect at each call, unless nothing can overwrite it.
            if variable.op == Op.Variable and variable.args:
                if variable.has(Decoration.NonWritable):
                    continue
                Builder(self.module, current).at(call).store(variable, variable.args.pop())
        if call.location is not None and call.location.scope is not None:
            InlinedLocations(self.module, call.location, call.location.scope).apply(blocks)
        return blocks


def _copy_code(
    function: Function, arguments: list[Instruction]
) -> tuple[list[Instruction], list[Block]]:
    """Its variables and blocks, with these values for its parameters."""
    cloner = Cloner()
    for parameter, argument in zip(function.parameters, arguments, strict=True):
        cloner.copies[parameter] = argument
        parameter.pass_non_uniform_to(argument)
    variables = [cloner.instruction(variable, None) for variable in function.variables]
    return variables, cloner.blocks(function.blocks)


def _take_code(
    function: Function, arguments: list[Instruction]
) -> tuple[list[Instruction], list[Block]]:
    """As `_copy_code`, but the function is left with nothing but an OpUnreachable."""
    parameters, variables, blocks = function.parameters, function.variables, function.blocks
    function.parameters = [copy_of(parameter) for parameter in parameters]
    function.variables, function.blocks = [], []
    function.new_block().end_with(Op.Unreachable, [])
    for parameter, argument in zip(parameters, arguments, strict=True):
        parameter.replace_with(argument)
    return variables, blocks


def _copy_of_function(function: Function) -> Function:
    copy = Function(function.type, function.args, function.literals)
    copy.decorations = function.decorations
    copy.parameters = [copy_of(parameter) for parameter in function.parameters]
    variables, copy.blocks = _copy_code(function, copy.parameters)
    for variable in variables:
        copy.add_variable(variable)
    return copy


def _take_result(call: Instruction, returning: Block) -> None:
    if returning.terminator.args:
        call.replace_with(resolve(returning.terminator.args[0]))
    else:
        call.remove()


def _nesting_depths(function: Function) -> list[int]:
    """For each of `function.blocks`."""
    order = flow_of(function).order
    depths = [0] * len(order)
    for block in order:
        if block.header is not None:
            depths[block.index] = depths[block.header.index] + 1
    return [depths[block.index] if block.index >= 0 else 0 for block in function.blocks]
