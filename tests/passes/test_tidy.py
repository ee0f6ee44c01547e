"""What golden files cannot show: ids, settings that no flag has, and random declarations."""

import re

from hypothesis import given
from hypothesis import strategies as st
from support.modules import assembled, compact

import spvopt
from spvopt.binary.reader import read_module
from spvopt.passes.context import Context, PassOptions
from spvopt.passes.finish import finish_module, write_module
from spvopt.passes.tidy.constants import unify_constants


def shader(declarations, decorations=""):
    return assembled(
        f"; Include: compute\n{decorations}\n; Include: types\n{declarations}\n; Include: main"
    )


def raw(binary):
    return spvopt.disassemble(binary, header=False, indent=False, raw_ids=True)


def bound(binary):
    return int.from_bytes(binary[12:16], "little")


def test_compact_ids_leaves_no_gap_even_with_debug_markers():
    before = assembled("; Include: strip-debug/debug-info")
    roomy = before[:12] + (5000).to_bytes(4, "little") + before[16:]
    after = spvopt.optimize(roomy, ["--compact-ids"])
    ids = sorted(int(id) for id in re.findall(r"^%(\d+) =", raw(after), re.MULTILINE))
    assert ids == list(range(1, bound(after)))
    assert compact(after).count("Debug") == compact(before).count("Debug")


def test_compact_ids_closes_the_gaps_of_earlier_passes():
    before = shader("%a = OpConstant %int 1\n%b = OpConstant %int 1\n%c = OpConstant %int 2")
    merged = spvopt.optimize(before, ["--unify-const"])
    after = spvopt.optimize(before, ["--unify-const", "--compact-ids"])
    assert bound(after) == bound(merged) - 1
    assert compact(after) == compact(merged)
    assert spvopt.optimize(after, ["--compact-ids"]) == after


def test_thorough_unification_takes_undefs_and_equal_decorations():
    before = shader(
        "%u = OpUndef %int\n%v = OpUndef %int\n"
        "%a = OpConstant %int 1\n%b = OpConstant %int 1\n%plain = OpConstant %int 1",
        "OpDecorate %a RelaxedPrecision\nOpDecorate %b RelaxedPrecision",
    )
    assert spvopt.optimize(before, ["--unify-const"]) == before
    module = read_module(before)
    assert unify_constants(module, Context(module, PassOptions()), True)
    finish_module(module)
    text = compact(write_module(module))
    assert [text.count(op) for op in ("OpUndef", "OpConstant", "OpDecorate")] == [1, 2, 1]


LEAVES = st.sampled_from(["int", "uint", "float"])
SHAPES = st.recursive(LEAVES, lambda inner: st.lists(inner, min_size=1, max_size=2).map(tuple))


@given(st.lists(SHAPES, max_size=8))
def test_one_struct_is_left_for_each_shape(shapes):
    lines, distinct = [], set()

    def declare(shape):
        if isinstance(shape, str):
            return f"%{shape}"
        members = " ".join([declare(member) for member in shape])
        distinct.add(shape)
        lines.append(f"%s{len(lines)} = OpTypeStruct {members}")
        return f"%s{len(lines) - 1}"

    for shape in shapes:
        declare(shape)
    after = spvopt.optimize(shader("\n".join(lines)), ["--remove-duplicates"])
    assert compact(after).count("OpTypeStruct") == len(distinct)


OPERATIONS = {
    "IAdd": lambda a, b: a + b,
    "ISub": lambda a, b: a - b,
    "IMul": lambda a, b: a * b,
    "BitwiseXor": lambda a, b: a ^ b,
}
WORDS = st.sampled_from([0, 1, 2, 2**31, 2**32 - 1])
PICKS = st.integers(0, 99)


@given(
    st.lists(WORDS, min_size=1, max_size=4),
    st.lists(st.tuples(st.sampled_from(list(OPERATIONS)), PICKS, PICKS), max_size=12),
)
def test_specializing_folding_and_unifying_leave_each_value_once(inputs, steps):
    values = list(inputs)
    lines = [f"%c{at} = OpSpecConstant %uint 77" for at in range(len(inputs))]
    for name, left, right in steps:
        left, right = left % len(values), right % len(values)
        lines.append(f"%c{len(values)} = OpSpecConstantOp %uint {name} %c{left} %c{right}")
        values.append(OPERATIONS[name](values[left], values[right]) % 2**32)
    ids = "\n".join(f"OpDecorate %c{at} SpecId {at}" for at in range(len(inputs)))
    pairs = " ".join(f"{at}:{value}" for at, value in enumerate(inputs))
    flags = [f"--specialize={pairs}", "--fold-spec-const-op-composite", "--unify-const"]
    text = compact(spvopt.optimize(shader("\n".join(lines), ids), flags))
    assert "Spec" not in text
    assert re.findall(r"OpConstant %uint (\d+)", text) == [str(v) for v in dict.fromkeys(values)]


def test_ids_and_strings_on_a_group_flatten_too():
    before = shader(
        "%ptr = OpTypePointer Private %int\n%x = OpVariable %ptr Private\n"
        "%scope = OpConstant %uint 3",
        'OpName %x "x"\nOpDecorateString %group UserSemantic "S"\n'
        "OpDecorateId %group UniformId %scope\n%group = OpDecorationGroup\n"
        "OpGroupDecorate %group %x",
    )
    text = compact(spvopt.optimize(before, ["--skip-validation", "--flatten-decorations"]))
    assert [line for line in text.splitlines() if "Decorat" in line] == [
        'OpDecorateString %x UserSemantic "S"',
        "OpDecorateId %x UniformId %uint_3",
    ]


def test_canonical_ids_survive_an_unrelated_edit():
    def lines(extra):
        before = assembled(
            f"; Include: compute\n; Include: types\n{extra}\n%one = OpConstant %int 1\n"
            "%main = OpFunction %void None %void_function\n%entry = OpLabel\n"
            "%a = OpIAdd %int %one %one\n%b = OpIAdd %int %a %one\nOpReturn\nOpFunctionEnd"
        )
        after = spvopt.optimize(before, ["--canonicalize-ids"])
        assert compact(after) == compact(before)
        return set(raw(after).splitlines())

    plain, edited = lines(""), lines("%half = OpConstant %float 0.5")
    assert plain < edited
    assert len(edited - plain) == 1
