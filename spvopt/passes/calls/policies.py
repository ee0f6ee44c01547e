"""Which calls to inline."""

from __future__ import annotations

from collections.abc import Callable

from spvopt.analysis.calls import CallGraph, callee_of
from spvopt.analysis.locations import has_qualifier, root_of
from spvopt.hints import Final
from spvopt.ir.core import Function, Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import holds_handle, is_pointer, pointee_of
from spvopt.passes.calls.inline import Inliner
from spvopt.passes.checkpoint import words_of
from spvopt.passes.context import Context
from spvopt.passes.legalize.legality import needs_legalizing
from spvopt.spec.enums import Decoration, FunctionControl, FunctionParameterAttribute
from spvopt.spec.opcodes import Op

# Instructions that inlining may add to a module.
INLINING_BUDGET: Final = 1_000_000
# Words that a function spends on its OpFunction, label, return, end and type.
_FRAME_WORDS: Final = 12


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
    chosen: set[Function] = set()
    live = graph.live()
    counts = dict.fromkeys(module.functions, 0)
    for function in live:
        for callee in graph.callees[function]:
            counts[callee] += 1
    for function in live:
        size = _words_in_body(function)
        size += sum([sizes[callee] for callee in graph.callees[function] if callee in chosen])
        sizes[function] = size
        calls = graph.calls_to[function]
        stays = function in graph.roots or function in graph.escaping
        outline = [function, *function.parameters, *function.variables, *calls]
        if calls and (
            any(needs_legalizing(inst) for inst in outline)
            or _shrinks(function, size, counts[function], stays)
        ):
            chosen.add(function)
    return _inline(module, context, graph, lambda call: callee_of(call) in chosen, consumes=True)


def _words_in_body(function: Function) -> int:
    words = sum([words_of(variable) for variable in function.variables]) - 2
    for block in function.blocks:
        words += 2 + sum([words_of(inst) for inst in block.instructions()])
    return words


def _shrinks(function: Function, size: int, calls: int, stays: bool) -> bool:
    # An argument passed in memory also costs its caller a variable and a store, and a load here.
    in_memory = len([p for p in function.parameters if is_pointer(p.type)])
    call_words = 4 + len(function.parameters) + 7 * in_memory
    body = size - 4 * in_memory
    return calls * (body - call_words) <= (
        0 if stays else size + _FRAME_WORDS + 3 * len(function.parameters)
    )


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
