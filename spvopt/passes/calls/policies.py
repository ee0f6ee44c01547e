"""Which calls to inline."""

from __future__ import annotations

from collections.abc import Callable

from spvopt.analysis.calls import CallGraph, callee_of
from spvopt.analysis.cost import words_of
from spvopt.analysis.locations import has_qualifier, root_of
from spvopt.evaluate.operations import can_evaluate
from spvopt.hints import Final
from spvopt.ir.core import Function, Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import holds_handle, is_pointer, pointee_of
from spvopt.passes.calls.inline import Inliner
from spvopt.passes.context import Context
from spvopt.passes.legalize.legality import needs_legalizing
from spvopt.spec.classes import is_constant
from spvopt.spec.enums import Decoration, FunctionControl, FunctionParameterAttribute
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import MOVES_VALUES, has

# Instructions that inlining may add to a module.
INLINING_BUDGET: Final = 1_000_000
# Words that a function spends on its OpFunction, label, return, end and type.
_FRAME_WORDS: Final = 12
_MOST_PATTERNS: Final = 8  # of constant arguments, that one function is looked at for
_MOST_FOLDED: Final = 6  # times over, that inlined code has been seen to shrink
_ALWAYS_WORTH_TRYING: Final = 4000  # instructions


def inline_everything(module: Module, context: Context, consumes: bool = False) -> bool:
    return _inline(module, context, CallGraph(module), lambda call: True, consumes)


def inline_opaque(module: Module, context: Context) -> bool:
    """Only calls that pass or return an image or a sampler."""

    def passes_resource(call: Instruction) -> bool:
        types = [value.type for value in [call, *call.args[1:]]]
        return any(holds_handle(pointee_of(type) if is_pointer(type) else type) for type in types)

    return _inline(module, context, CallGraph(module), passes_resource, consumes=False)


def inline_for_size(module: Module, context: Context) -> bool:
    """Only where the module shrinks, or where a call may be what keeps it from being legal."""
    graph = CallGraph(module)
    sizes: dict[Function, int] = {}
    everywhere: set[Function] = set()
    where_folding: set[tuple[Function, tuple[bool, ...]]] = set()

    def is_chosen(call: Instruction) -> bool:
        callee = callee_of(call)
        return callee in everywhere or (callee, _constant_arguments(call)) in where_folding

    live = graph.live()
    live_calls = {call for caller in live for call in _calls_in(caller)}
    for function in live:
        size = _words_in_body(function)
        size += sum(
            [sizes.get(callee_of(call), 0) for call in _calls_in(function) if is_chosen(call)]
        )
        sizes[function] = size
        calls = [call for call in graph.calls_to[function] if call in live_calls]
        growth = _growth_by_call(function, size, calls)
        stays = function in graph.roots or function in graph.escaping
        saved = 0 if stays else size + _FRAME_WORDS + 3 * len(function.parameters)
        outline = [function, *function.parameters, *function.variables, *calls]
        if sum(growth) <= saved or any(needs_legalizing(inst) for inst in outline):
            everywhere.add(function)
        else:
            for call, words in zip(calls, growth, strict=True):
                if words <= 0:
                    where_folding.add((function, _constant_arguments(call)))
    return _inline(module, context, graph, is_chosen, consumes=True)


def may_shrink_inlined(module: Module) -> bool:
    """Whether calls are left, and so few that their copies might fold to less than they take."""
    copies = CallGraph(module).copies() if len(module.functions) > len(module.entry_points) else {}
    own = sum([function.size() for function in copies])
    inlined = sum([function.size() * count for function, count in copies.items()])
    return 0 < inlined <= max(_MOST_FOLDED * own, _ALWAYS_WORTH_TRYING)


def _constant_arguments(call: Instruction) -> tuple[bool, ...]:
    return tuple([is_constant(argument.op) for argument in call.args[1:]])


def _calls_in(function: Function) -> list[Instruction]:
    return [inst for block in function.blocks for inst in block.body if inst.op == Op.FunctionCall]


def _words_in_body(function: Function) -> int:
    words = sum([words_of(variable) for variable in function.variables]) - 2
    for block in function.blocks:
        words += 2 + sum([words_of(inst) for inst in block.instructions()])
    return words


def _growth_by_call(function: Function, size: int, calls: list[Instruction]) -> list[int]:
    """The words that each would add, once what its constant arguments decide has folded."""
    # An argument passed in memory also costs its caller a variable and a store, and a load here.
    in_memory = len([p for p in function.parameters if is_pointer(p.type)])
    call_words = 4 + len(function.parameters) + 11 * in_memory
    folded: dict[tuple[bool, ...], int] = {}
    growth: list[int] = []
    for call in calls:
        constants = _constant_arguments(call)
        if constants not in folded and len(folded) < _MOST_PATTERNS:
            folded[constants] = _folded_words(function, constants)
        growth.append(size - folded.get(constants, 0) - call_words)
    return growth


def _folded_words(function: Function, constants: tuple[bool, ...]) -> int:
    known = {p for p, is_known in zip(function.parameters, constants, strict=True) if is_known}
    words = 0
    for block in function.blocks if known else []:
        for inst in block.body:
            if inst.args and all(arg in known or is_constant(arg.op) for arg in inst.args):
                if can_evaluate(inst.op) or has(inst.op, MOVES_VALUES):
                    known.add(inst)
                    words += words_of(inst)
    return words * 3 // 4  # some results need a constant of their own


def _inline(
    module: Module,
    context: Context,
    graph: CallGraph,
    wanted: Callable[[Instruction], bool],
    consumes: bool,
) -> bool:
    allowed = _inlinable(context, graph)
    mistyped = any(value.type is not parameter.type for parameter, value in graph.passed_values())
    inliner = Inliner(
        context, graph, lambda call: callee_of(call) in allowed and wanted(call), consumes
    )
    done: set[Function] = set()
    inliner.remaining += [*graph.roots, *graph.escaping][::-1]
    while inliner.remaining:
        function = inliner.remaining.pop()
        if function not in done and function.blocks:
            done.add(function)
            inliner.expand(function)
    if mistyped and inliner.inlined:  # only a call may hide that, and only before legalization
        from spvopt.passes.legalize.pointers import fix_storage_class

        module.settle()
        fix_storage_class(module, context)
    return inliner.inlined > 0


def _inlinable(context: Context, graph: CallGraph) -> set[Function]:
    """Those with a body that allow it, do not recurse, and fit the budget once expanded."""
    live = graph.live()
    own = {function: function.size() - len(function.blocks) + 1 for function in live}
    candidates: dict[Function, None] = {}
    seen: set[Function] = set()
    for function in live:  # callees first, so a callee not yet seen closes a cycle
        recursive = any(callee not in seen for callee in graph.callees[function])
        seen.add(function)
        if (
            function.blocks
            and not recursive
            and not function.literals[0] & FunctionControl.DontInline
            and not _copies_arguments(function)
            and not _qualifies_arguments(function, graph.calls_to[function])
        ):
            candidates[function] = None
    limit = INLINING_BUDGET + sum(own.values())
    largest = limit
    while True:
        allowed: set[Function] = set()
        expanded: dict[Function, int] = {}
        for function in live:
            size = own[function] + sum(
                [expanded[c] for c in graph.callees[function] if c in allowed]
            )
            expanded[function] = size
            once = len(graph.calls_to[function]) <= 1
            if function in candidates and (once or size <= largest):
                allowed.add(function)
        if (
            sum([expanded[f] for f in live if f not in allowed or f in graph.roots]) <= limit
            or not largest
        ):
            if any(function not in allowed for function in candidates):
                context.warn(
                    f"some calls stay: inlining all would add over {INLINING_BUDGET:,} instructions"
                )
            return allowed
        largest //= 8


def _copies_arguments(function: Function) -> bool:
    """A call gives a ByVal parameter a hidden copy of what its argument points to."""
    return any(
        decoration.kind == Decoration.FuncParamAttr
        and decoration.literals[0] == FunctionParameterAttribute.ByVal
        for parameter in function.parameters
        for decoration in parameter.decorations
    )


def _qualifies_arguments(function: Function, calls: list[Instruction]) -> bool:
    """Whether a parameter is Volatile or Coherent where an argument is not: inlined, it is lost."""
    for at, parameter in enumerate(function.parameters, 1):
        for kind in (Decoration.Volatile, Decoration.Coherent):
            if parameter.has(kind) and not all(_is_qualified(c.args[at], kind) for c in calls):
                return True
    return False


def _is_qualified(value: Instruction, kind: int) -> bool:
    root = root_of(value.args[0] if value.op == Op.Load else value)
    return is_pointer(root.type) and has_qualifier(root, kind)


def remove_dont_inline(module: Module, context: Context) -> bool:
    marked = [f for f in module.functions if f.literals[0] & FunctionControl.DontInline]
    for function in marked:
        function.literals = (function.literals[0] & ~FunctionControl.DontInline,)
    return bool(marked)
