"""Statements, in more forms than any one front end writes, and whole programs made of them."""

from hypothesis import strategies as st

from support.programs.expressions import constant, expression, index, place
from support.programs.resources import READS
from support.programs.writer import BUFFER_WORDS, DATA_TYPES, MEMBERS, Writer

_LOOP_CONTROLS = ["None", "Unroll", "Unroll", "DontUnroll"]


def statements(w, most=2):
    """Stops early if one of them ends the block."""
    for _ in range(1 + w.below(most)):
        if w.block is not None and w.budget > 0:
            w.budget -= 1
            w.pick(SHAPES)(w)


def observe(w, value=None):
    """Make a value count: the order and the number of observations show too."""
    value = value or expression(w, "uint", 2)
    total = w.word("%out", w.uint(w.below(2)))
    with w.scope():
        scaled = w.value("IMul", "uint", w.load(total), w.uint(31))
        w.store(total, w.value("IAdd", "uint", scaled, value))


def assign(w):
    type = w.pick(["uint", *(variable.type for variable in w.variables)])
    value = expression(w, type)
    w.store(place(w, type), value)


def update(w):
    pointer = place(w, "uint")
    w.store(pointer, w.value("IAdd", "uint", w.load(pointer), expression(w, "uint", 0)))


def copy_memory(w):
    type = w.pick(["uint", *(variable.type for variable in w.variables)])
    w.do("CopyMemory", place(w, type).id, place(w, type).id)


def atomic(w):
    pointer = w.word(w.pick(["%data", "%twin"]), index(w, BUFFER_WORDS))
    op = w.pick(["AtomicIAdd", "AtomicExchange"])
    w.value(op, "uint", pointer.id, w.uint(1), w.uint(0), expression(w, "uint", 0))


def read_resource(w):
    observe(w, w.pick(READS)(w))


def call(w):
    callees = [each for each in w.callees if not (each.may_discard and w.in_continue)]
    if not callees:
        return update(w)
    callee, arguments = w.pick(callees), []
    for type, by_pointer in callee.parameters:
        if not by_pointer:
            arguments.append(expression(w, type, 0))
            continue
        if w.chance(2):  # a temporary, as front ends pass values
            temporary = w.local(type)
            w.store(temporary, expression(w, type, 0))
            arguments.append(temporary.id)
            continue
        own = [each for each in w.variables if (each.type, each.storage) == (type, "Function")]
        unused = [each for each in own if each.id not in arguments]  # parameters may not alias
        arguments.append((w.pick(unused) if unused else variable(w, type)).id)
    w.may_discard |= callee.may_discard
    result = w.value("FunctionCall", callee.result, callee.id, *arguments)
    return observe(w, result) if callee.result == "uint" and not w.chance(3) else None


def variable(w, type):
    if w.chance(3):
        pointer = w.local(type, constant(w, type))
    else:
        pointer = w.local(type)
        if not w.chance(8):  # or it is undefined until a statement stores to it
            w.store(pointer, expression(w, type, 0))
    w.variables.append(pointer)
    return pointer


def return_(w):
    if w.result == "void":
        w.end("Return")
    else:
        w.end("ReturnValue", expression(w, w.result))


def leave(w):
    """A break, a continue, a return or a discard, where one is allowed."""
    ways = [target for target in (w.breaks, w.continues) if target]
    if not w.in_continue:
        ways += ["return", "discard"] if w.is_fragment else ["return"]
    way = w.pick(ways) if ways else None
    if way == "return":
        return_(w)
    elif way == "discard":
        w.may_discard = True
        w.end("Kill")
    elif way:
        w.end("Branch", way)


def _arm(w, label, following, incoming, type):
    """Adds a value and a block to `incoming` if it runs on to `following`."""
    w.start(label)
    with w.scope():
        statements(w)
        if w.block is not None and w.chance(3):
            leave(w)
        if w.block is not None and type:
            incoming += [expression(w, type, 0), w.block]
        w.end("Branch", following)


def _join(w, merge, incoming, type):
    w.start(merge)
    if incoming:
        phi = w.value("Phi", type, *incoming)
        if type == "uint":
            observe(w, phi)


def selection(w):
    arms, merge = [w.fresh("then"), w.fresh("else")], w.fresh("merge")
    condition, type = expression(w, "bool"), w.pick([None, None, "uint", "vec", "bool"])
    incoming = []
    if not w.chance(2):
        arms[w.below(2)] = merge
        incoming += [expression(w, type, 0), w.block] if type else []
    w.do("SelectionMerge", merge, "None")
    w.end("BranchConditional", condition, *arms)
    for arm in arms:
        if arm != merge:
            _arm(w, arm, merge, incoming, type)
    _join(w, merge, incoming, type)


def conditional_exit(w):
    """A break or a continue with no selection construct around it."""
    targets = [target for target in (w.breaks, w.continues) if target]
    if not targets:
        return selection(w)
    rest = w.fresh("rest")
    condition = expression(w, "bool")
    w.end("BranchConditional", condition, *[w.pick(targets), rest][:: w.pick([1, -1])])
    return w.start(rest)


def switch(w):
    merge, cases = w.fresh("merge"), [w.fresh("case") for _ in range(1 + w.below(3))]
    selector = w.value("BitwiseAnd", "uint", expression(w, "uint", 0), w.uint(3))
    default = w.pick([merge, cases[-1]])
    listed = [case for case in cases if case != default]
    targets = [f"{number} {case}" for number, case in enumerate(listed)]
    if listed and w.chance(3):
        targets.append(f"3 {listed[-1]}")
    w.do("SelectionMerge", merge, "None")
    w.end("Switch", selector, default, *targets)
    with w.scope(breaks=merge):
        for case, following in zip(cases, [*cases[1:], merge], strict=True):
            _arm(w, case, following if w.chance(3) else merge, [], None)
    w.start(merge)


def _trip_count(w):
    return index(w, 4) if w.chance(2) else w.uint(w.pick([2, 0, 1, 3, 4]))


def _body(w):
    statements(w, 3)
    if w.block is not None and w.chance(6):
        leave(w)


def for_loop(w):
    first, limit, step = w.uint(w.below(2)), _trip_count(w), 1 + w.below(2)
    with w.counted_loop(first, limit, step, w.pick(_LOOP_CONTROLS)):
        _body(w)


def while_loop(w):
    """Its counter is in memory, its test has an effect, and its continue construct does work."""
    header, test, body, latch, merge = (w.fresh("while") for _ in range(5))
    counter, limit, tests_last = w.local("uint"), _trip_count(w), w.chance(2)

    def goes_on():
        old = w.load(counter)
        w.store(counter, w.value("IAdd", "uint", old, w.uint(1)))
        return w.value("ULessThan", "bool", old, limit)

    w.store(counter, w.uint(0))
    w.end("Branch", header)
    w.start(header)
    w.do("LoopMerge", merge, latch, w.pick(_LOOP_CONTROLS))
    w.end("Branch", body if tests_last else test)
    if not tests_last:
        w.start(test)
        w.end("BranchConditional", goes_on(), body, merge)
    w.start(body)
    with w.scope(breaks=merge, continues=latch):
        _body(w)
        w.end("Branch", latch)
    w.start(latch)
    with w.scope(breaks=None, continues=None, in_continue=True):
        if w.chance(2):
            w.pick([call, update, selection])(w)
        if tests_last:
            w.end("BranchConditional", goes_on(), header, merge)
        w.end("Branch", header)
    w.start(merge)
    if w.chance(2):
        observe(w, w.load(counter))


def rotating_loop(w):
    """One block, whose phis feed each other and are used after it."""
    header, merge = w.fresh("loop"), w.fresh("merge")
    first, second, counter, total, following = (w.fresh() for _ in range(5))
    starts, limit = [expression(w, "uint", 0) for _ in range(2)], _trip_count(w)
    carried, before = w.pick([first, total]), w.end("Branch", header)
    w.start(header)
    w.value("Phi", "uint", starts[0], before, second, header, id=first)
    w.value("Phi", "uint", starts[1], before, carried, header, id=second)
    w.value("Phi", "uint", w.uint(0), before, following, header, id=counter)
    w.value("IAdd", "uint", first, expression(w, "uint", 0), id=total)
    w.pick([update, assign, observe])(w)
    w.value("IAdd", "uint", counter, w.uint(1), id=following)
    again = w.value("ULessThan", "bool", following, limit)
    w.do("LoopMerge", merge, header, w.pick(_LOOP_CONTROLS))
    w.end("BranchConditional", again, header, merge)
    w.start(merge)
    observe(w, w.pick([first, second, total]))


SHAPES = [
    observe, assign, assign, update, call, call, selection, selection, conditional_exit, switch,
    for_loop, while_loop, rotating_loop, copy_memory, atomic, read_resource, read_resource,
]  # fmt: skip


def _observe_variable(w, pointer):
    value, type = w.load(pointer), pointer.type
    while type in MEMBERS:
        member = w.below(len(MEMBERS[type]))
        type = MEMBERS[type][member]
        value = w.value("CompositeExtract", type, value, member)
    if type == "bool":
        value = w.value("Select", "uint", value, w.uint(5), w.uint(9))
    observe(w, value)


def _function(w, id, result, parameters, size, shapes=()):
    control = "DontInline" if id != "%main" and w.chance(8) else "None"
    with w.function(id, result, parameters, control):
        w.budget = size
        for _ in range(w.below(3)):
            variable(w, w.pick(DATA_TYPES))
        for shape in shapes:
            shape(w)
        statements(w, size)
        if id == "%main":
            for _ in w.callees:
                call(w)
        for pointer in w.variables:
            if id == "%main" or w.chance(3):
                _observe_variable(w, pointer)
        return_(w)


def _discard_sometimes(w):
    gone, rest = w.fresh("gone"), w.fresh("rest")
    condition = w.value("IEqual", "bool", index(w, 4), w.uint(3))
    w.do("SelectionMerge", rest, "None")
    w.end("BranchConditional", condition, gone, rest)
    w.start(gone)
    w.end("Kill")
    w.start(rest)
    w.may_discard = True


@st.composite
def programs(draw, *shapes, size=5):
    """`main` starts with `shapes`, and goes on with up to `size` statements of any shape."""
    w = Writer(draw)
    for _ in range(w.below(3)):
        type = w.pick(DATA_TYPES)
        initializer = "" if w.chance(4) else constant(w, type)
        w.variables.append(w.global_variable(w.fresh("private"), type, "Private", initializer))
    for _ in range(w.below(3)):
        parameters = [(w.pick(DATA_TYPES), w.chance(2)) for _ in range(w.below(3))]
        result = w.pick(["uint", "void", *DATA_TYPES])
        opening = [_discard_sometimes] if w.is_fragment and w.chance(2) else []
        _function(w, w.fresh("function"), result, parameters, max(size // 2, 1), opening)
    _function(w, "%main", "void", [], size, shapes)
    return w.text()
