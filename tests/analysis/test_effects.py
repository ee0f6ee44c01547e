"""What the analyses say of small shaders."""

import pytest
from support.glsl import compiled

import spvopt
from spvopt.analysis.effects import Effects
from spvopt.analysis.flow import flow_of
from spvopt.analysis.induction import induction_of
from spvopt.analysis.locations import MemoryLocation
from spvopt.analysis.loops import Loop
from spvopt.analysis.permissions import Permissions
from spvopt.analysis.uniformity import uniformity_of
from spvopt.binary.reader import read_module
from spvopt.ir.float_policy import DEFAULT
from spvopt.spec import effects as flags
from spvopt.spec.opcodes import Op

DECLARATIONS = """
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 16) in;
layout(push_constant) uniform P { uint n; uint k; };
layout(binding = 0) buffer O { uint o[]; };
layout(binding = 1) uniform U { uint v; } many[4];
layout(binding = 2) restrict buffer A { uint apart[]; };
layout(binding = 3) buffer B { uint other[]; };
layout(binding = 4) coherent buffer C { uint seen; };
shared uint tile[16];
uint state;
#define lane gl_LocalInvocationIndex
"""


def analysed(body, before=""):
    binary = compiled(f"{DECLARATIONS}{before} void main() {{ {body} }}")
    module = read_module(spvopt.optimize(binary, ["--ssa-rewrite"]))
    return module.functions[0], Effects(module)


def of_opcode(function, op):
    return [inst for inst in function.instructions() if inst.op == op]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return n * 2;", ""),
        ("uint a[2]; a[0] = n; return a[0];", ""),
        ("return n / k;", "MAY_BE_UNDEFINED"),
        ("return state++;", "READS_PRIVATE WRITES_PRIVATE"),
        ("tile[1] = 2; return 0;", "WRITES_WORKGROUP"),
        ("return many[1].v;", "MAY_BE_UNDEFINED"),
        ("return many[n].v;", "CONVERGENT MAY_BE_UNDEFINED"),
        ("return seen;", "READS_EXTERNAL COHERENT MAY_WAIT CONVERGENT MAY_BE_UNDEFINED"),
        ("barrier(); return 0;", "ORDERS CONVERGENT"),
        ("return subgroupBroadcastFirst(n);", "READS_STATE CONVERGENT"),
    ],
)
def test_a_call_has_exactly_its_callees_effects(body, expected):
    callees = f"uint inner() {{ {body} }} uint outer() {{ return inner(); }}"
    main, effects = analysed("outer();", callees)
    wanted = sum(getattr(flags, name) for name in expected.split())
    assert effects.of(of_opcode(main, Op.FunctionCall)[0]) == wanted


def test_an_opcode_that_no_row_lists_has_every_effect():
    assert flags.OPCODE_EFFECTS[Op.TraceRayKHR] == flags.EVERY_EFFECT


@pytest.mark.parametrize(
    ("first", "second", "now", "across_iterations"),
    [
        ("o[i]", "o[i]", True, True),
        ("o[i]", "o[i + 1]", False, True),
        ("o[i + 3 - 2]", "o[1 + i]", True, True),
        ("o[i]", "o[j]", True, True),
        ("o[1]", "o[2]", False, False),
        ("o[1]", "other[2]", True, True),
        ("o[1]", "apart[1]", False, False),
        ("o[1]", "tile[1]", False, False),
    ],
)
def test_overlap(first, second, now, across_iterations):
    main, _ = analysed(f"uint i = n, j = k; {first} = 1; {second} = 2;")
    one, other = (MemoryLocation(store.args[0]) for store in of_opcode(main, Op.Store))
    assert one.may_overlap(other) == other.may_overlap(one) == now
    assert one.may_overlap(other, same_iteration=False) == across_iterations


@pytest.mark.parametrize(
    ("body", "is_uniform"),
    [
        ("r = n * k + gl_WorkGroupID.x + many[n].v;", True),
        ("r = lane;", False),
        ("r = many[lane].v;", False),
        ("r = o[1];", False),
        ("r = subgroupBroadcastFirst(n);", False),
        ("if (n > 1) r = 2;", True),
        ("if (lane > 1) r = 2;", False),
        ("if (lane > 1) return; r = n;", True),
        ("switch (lane) { case 1: r = 2; }", False),
        ("while (r < n) r++;", True),
        ("while (r < lane) r++;", False),
        ("while (r < n) { if (lane == 1) { if (k == 1) break; } r++; }", False),
        ("for (uint i = 0; i < n; i++) { if (lane == i) continue; r++; }", False),
        ("while (r < n) { if (lane == 1) o[2] = 1; r++; }", True),
        ("for (; r < lane; r++) o[0] = r; return;", True),
    ],
)
def test_uniformity(body, is_uniform):
    main, effects = analysed(f"uint r = 0; {body} o[0] = r;")
    store = of_opcode(main, Op.Store)[-1]
    assert uniformity_of(main, effects).is_uniform(store.args[1], store.block) == is_uniform


@pytest.mark.parametrize(
    ("header", "trip_count"),
    [
        ("uint s = n, i = s; i != s + 4; i++", 4),
        ("uint i = n; i != n + 6; i += 2", 3),
        ("uint i = n; i < n + 4; i++", -1),  # the limit may wrap around
        ("int i = 9; i >= 0; i -= 3", 4),
        ("uint i = 64; i > 0; i >>= 1", 7),
        ("float i = 0; i < 1; i += 0.25", 4),
    ],
)
def test_trip_counts(header, trip_count):
    main, effects = analysed(f"for ({header}) o[0]++;")
    loop = Loop(flow_of(main), next(block for block in main.blocks if block.is_loop_header()))
    test = induction_of(main, effects).exit_test(loop, Permissions(effects.module, DEFAULT))
    assert test.trip_count == trip_count
