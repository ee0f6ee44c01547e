"""Values and places. Every operation is defined for all inputs, and no float rounds."""

from support.programs.writer import BUFFER_WORDS, MEMBERS, Pointer

_NUMBERS = [0, 1, 2, 3, 4, 7, 8, 31, 255, 2**31 - 1, 2**31, 2**32 - 1]
_TOTAL = ["IAdd", "ISub", "IMul", "BitwiseAnd", "BitwiseOr", "BitwiseXor"]
_SHIFTS = ["ShiftLeftLogical", "ShiftRightLogical", "ShiftRightArithmetic"]
_COMPARISONS = [
    "ULessThan",
    "IEqual",
    "INotEqual",
    "SLessThan",
    "UGreaterThanEqual",
    "SGreaterThan",
]


def constant(w, type):
    if type == "uint":
        return w.uint(w.pick(_NUMBERS))
    if type == "bool":
        truth = w.pick(["False", "True"])
        return w.declare(f"%{truth}", f"OpConstant{truth} %bool")
    if type == "record" or not w.chance(2):
        return w.declare(f"%null_{type}", f"OpConstantNull %{type}")
    start = w.below(3)
    members = " ".join(w.uint(start + 2 * lane) for lane in range(4))
    return w.declare(f"%{type}_from_{start}", f"OpConstantComposite %{type} {members}")


def index(w, count):
    """Below `count`, which is a power of two."""
    if w.chance(3):
        return w.value("BitwiseAnd", "uint", expression(w, "uint", 0), w.uint(count - 1))
    return w.uint(w.below(min(count, 4)))


def _holds(outer, type):
    return outer == type or any(_holds(member, type) for member in set(MEMBERS.get(outer, ())))


def _path(w, outer, type):
    """Pairs of a composite type and a member, which lead from `outer` to `type`."""
    while outer != type:
        members = MEMBERS[outer]
        member = w.pick([at for at in range(len(members)) if _holds(members[at], type)])
        yield outer, member
        outer = members[member]


def place(w, type):
    """A pointer to a variable or a part of one, or to a buffer's word. None if there is none."""
    candidates = [each for each in reversed(w.variables) if _holds(each.type, type)]
    if type == "uint" and (not candidates or w.chance(3)):
        return w.word(w.pick(["%data", "%twin", "%other"]), index(w, BUFFER_WORDS))
    if not candidates:
        return None
    pointer = w.pick(candidates)
    indexes = [
        index(w, 4) if outer != "record" and w.chance(3) else w.uint(member)
        for outer, member in _path(w, pointer.type, type)
    ]
    if len(indexes) == 2 and w.chance(2):
        member = int(indexes[0].removeprefix("%uint_"))
        pointer = w.chain(pointer, MEMBERS["record"][member], indexes.pop(0))
    return w.chain(pointer, type, *indexes) if indexes else pointer


def _loaded(w, type):
    pointer = place(w, type)
    return w.load(pointer) if pointer else constant(w, type)


def _earlier(w, type):
    known = [id for each, id in reversed(w.values) if each == type]
    return w.pick(known) if known else _loaded(w, type)


def _uniform(w, type):
    if type == "bool":
        return w.value(w.pick(_COMPARISONS), "bool", _earlier(w, "uint"), w.uint(w.below(4)))
    if type == "uint" and w.chance(4):
        if "%special" not in w.globals:
            w.decorations.append("OpDecorate %special SpecId 0")
        return w.declare("%special", "OpSpecConstant %uint 2")
    if type not in ("uint", "vec"):
        return _loaded(w, type)
    member = w.uint(2 if type == "vec" else w.below(2))
    return w.load(w.chain(Pointer("%parameters", "Parameters", "Uniform"), type, member))


def _arithmetic(w, type, depth):
    return w.value(w.pick(_TOTAL), type, expression(w, type, depth), expression(w, type, depth))


def _partial(w, type, depth):
    op = w.pick(["UDiv", "UMod", "SDiv", "SRem", "SMod", *_SHIFTS])
    if w.chance(3):
        small = w.value("BitwiseAnd", type, expression(w, type, 0), w.uint(15))
        right = w.value("IAdd", type, small, w.uint(1))
    else:
        right = w.uint(w.pick([1, 2, 3, 8, 31]))
    return w.value(op, type, expression(w, type, depth), right)


def _unary(w, type, depth):
    return w.value(w.pick(["CopyObject", "Not", "SNegate"]), type, expression(w, type, depth))


def _extreme(w, type, depth):
    operands = [expression(w, type, depth) for _ in range(2)]
    return w.value("ExtInst", type, "%glsl", w.pick(["UMin", "UMax", "SMin", "SMax"]), *operands)


def _through_floats(w, type, depth):
    small = w.value("BitwiseAnd", type, expression(w, type, depth), w.uint(15))
    terms = [w.value("ConvertUToF", "float", small)]
    for _ in range(2):
        number = w.pick([1, 0, 2, -1, 3])
        literal = w.declare(f"%float_{number + 1}", f"OpConstant %float {number}")
        operands = [terms[-1], w.pick([literal, *terms])][:: w.pick([1, -1])]
        terms.append(w.value(w.pick(["FAdd", "FMul", "FSub"]), "float", *operands))
    return w.value("ConvertFToS", type, terms[-1])


def _select(w, type, depth):
    operands = [expression(w, each, depth) for each in ("bool", type, type)]
    return w.value("Select", type, *operands)


def _extract(w, type, depth):
    outer = w.pick([each for each in MEMBERS if each != type and _holds(each, type)])
    path = [member for _, member in _path(w, outer, type)]
    return w.value("CompositeExtract", type, expression(w, outer, depth), *path)


def _insert(w, type, depth):
    inner = w.pick(MEMBERS[type])
    path = [member for _, member in _path(w, type, inner)]
    operands = expression(w, inner, depth), expression(w, type, depth)
    return w.value("CompositeInsert", type, *operands, *path)


def _construct(w, type, depth):
    return w.value("CompositeConstruct", type, *(expression(w, each, 0) for each in MEMBERS[type]))


def _shuffle(w, type, depth):
    operands = [expression(w, type, depth) for _ in range(2)]
    return w.value("VectorShuffle", type, *operands, *(w.below(8) for _ in range(4)))


def _compare(w, type, depth):
    operands = [expression(w, "uint", depth) for _ in range(2)]
    return w.value(w.pick(_COMPARISONS), type, *operands)


def _logical(w, type, depth):
    op = w.pick(["LogicalAnd", "LogicalOr", "LogicalNot", "LogicalEqual"])
    return w.value(op, type, *(expression(w, type, depth) for _ in range(2 - (op == "LogicalNot"))))


_LEAVES = [constant, _earlier, _loaded, _loaded, _uniform]
_OPERATIONS = {
    "uint": [*[_arithmetic] * 3, _partial, _unary, _extreme, _select, _extract, _through_floats],
    "bool": [_compare, _compare, _compare, _logical, _select],
    "vec": [_construct, _insert, _shuffle, _arithmetic, _unary, _extract],
    "array": [_construct, _insert, _extract],
    "record": [_construct, _insert],
}


def expression(w, type, depth=1):
    if depth and w.below(4):
        return w.pick(_OPERATIONS[type])(w, type, depth - 1)
    return w.pick(_LEAVES)(w, type)
