"""Hypothesis strategies for GLSL. Through glslang, it has the types that front ends write."""

from hypothesis import strategies as st

BUFFER = "layout(binding = 0) buffer B { uint a[4]; uint o[8]; };"
WORDS = [0xFFFFFFF0, 0x80000001, 7, 0x12345678, *[0] * 8]

# T is the expression's type, and U the one of the other signedness. X, Y and Z are operands of
# type T, and W is one of type U. All are defined for every input.
_FORMS = [
    "T(W)", "T(W)", "T(W)", "(X + Y)", "(X - Y)", "(X * Y)", "(X & Y)", "(X | Y)", "(X ^ Y)", "~X",
    "(X + T(3))", "(X * T(-1))", "(X ^ T(-1))", "(T(0) - X)", "(X & T(0xffff))", "(X >> 16)",
    "(X >> 3u)", "(X << 2)", "(X >> (W & U(15)))", "(X / T(3))", "min(X, Y)", "max(X, T(9))",
    "min(X, T(99))", "T(abs(int(X) | 1))", "T(findMSB(X))", "T(findLSB(X))", "T(bitCount(X))",
    "T(floatBitsToUint(float(X)))", "(W < U(5) ? X : Y)", "(X >= Y ? Z : X)", "T(X + T(1) == T(8))",
    "T(!(X < Y))",
]  # fmt: skip


@st.composite
def mixed_expressions(draw, type="uint", depth=4):
    if depth == 0:
        return f"{type}(a[{draw(st.integers(0, 3))}])"
    other = "int" if type == "uint" else "uint"
    form = draw(st.sampled_from(_FORMS)).replace("T(", f"{type}(").replace("U(", f"{other}(")
    for letter, kind in (("X", type), ("Y", type), ("Z", type), ("W", other)):
        if letter in form:
            below = depth - 1 if letter in "XW" else depth // 2
            form = form.replace(letter, draw(mixed_expressions(kind, below)))
    return form


@st.composite
def early_exits(draw, depth=3, jumps=("return r;",)):
    """Statements that change `r`, and leave in every way."""
    statements = []
    for _ in range(draw(st.integers(1, 3))):
        number = draw(st.integers(1, 30))
        test = f"((r ^ a[{number % 4}]) >> {number} & 1u) != 0u"
        kind = draw(st.integers(0, 6 if depth else 1))
        inner = jumps if kind < 4 else ("return r;", "break;", *["continue;"] * (kind > 4))
        body = draw(early_exits(depth - 1, inner)) if kind > 1 else ""
        last = draw(st.sampled_from(["", *inner]))
        statements.append(
            [
                f"r = r * 3u + {number}u; o[{number % 7 + 1}] ^= r;",
                f"if ({test}) {draw(st.sampled_from(jumps))}",
                f"if ({test}) {{ {body} {last} }}",
                f"if ({test}) {{ {body} }} else {{ r += 5u; {last} }}",
                f"switch (r & 3u) {{ case 1u: {body} break; case 2u: r++; break; }}",
                f"[[unroll]] for (int i = 0; i < 2; i++) {{ {body} }}",
                f"for (uint i = 0u; i < (a[2] & 3u); i++) {{ {body} }}",
            ][kind]
        )
    return " ".join(statements)
