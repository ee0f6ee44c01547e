"""Arithmetic also takes cooperative matrices and vectors, which have no lanes to ask about."""

import itertools

import pytest
from support.glsl import Optimized, compiled

HEADER = """
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_vector : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer B { uint n; S data[]; };
"""
KINDS = {
    "matrix": (
        "coopmat<S, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>",
        "coopMatLoad(x, data, at, 16, 0)",
        "coopMatStore(x, data, at, 16, 0)",
    ),
    "vector": ("coopvecNV<S, 8>", "coopVecLoadNV(x, data, at)", "coopVecStoreNV(x, data, at)"),
}
FORMS = [
    "$ + y",
    "$ + T(2)",
    "$ - $",
    "T(0) - $",
    "-$",
    "$ * T(1)",
    "$ * S(2)",
    "y / $",
    "$ / T(4)",
]
# Makes rules that ask how each float of the function is used.
SCALARS = "data[0] = (data[1] * S(2) * S(3) + data[2] * data[3] * data[2]) / data[4] + S(0);"


@pytest.mark.parametrize("level", ["-O", "-Os", "-Ofast"])
@pytest.mark.parametrize("scalar", ["float", "float16_t", "int", "uint"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_pair_of_operations_stays_valid(kind, scalar, level):
    type, load, store = KINDS[kind]
    pairs = [a.replace("$", f"({b.replace('$', 'x')})") for a, b in itertools.product(FORMS, FORMS)]
    body = "".join(f"at += 256; {load}; x = {pair}; {store};\n" for pair in pairs)
    loop = f"for (uint i = 0; i < n; i++) {{ if (i > 3) y = x; {SCALARS} {body} }}"
    main = f"void main() {{ uint at = 0; T x; {load}; T y = x; {loop} }}"
    source = f"#define S {scalar}\n#define T {type}\n{HEADER}{main}"
    result = Optimized(compiled(source, env="vulkan1.3"), level)
    assert result.count("OpCooperative.*Store") == len(pairs)
