"""Hypothesis draws two stages and what passes between them."""

from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.pipelines import Linked, stage

import spvopt

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

PAIRS = ["vert frag"] * 3 + ["vert tesc", "tesc tese", "tese geom", "geom frag", "mesh frag"]
# Each type's rows, the type of a row, and the locations that it takes.
TYPES = {
    "float": ([""], "float", 1),
    "vec2": ([""], "vec2", 1),
    "vec4": ([""], "vec4", 1),
    "ivec3": ([""], "ivec3", 1),
    "dvec3": ([""], "dvec3", 2),
    "mat2x3": (["[0]", "[1]"], "vec3", 2),
    "vec2[3]": (["[0]", "[1]", "[2]"], "vec2", 3),
    "Pair": ([".x", ".y"], "vec2", 2),
}
SCALARS = ["a.x", "a.y", "a.x * 3", "a.z + a.w", "1.0", "2.0", "float(k)"]
OWN_VERTEX = {"tesc": "[gl_InvocationID]", "mesh": "[gl_LocalInvocationIndex]"}
CONSUMERS = {
    "frag": "colour = vec4(sum);",
    "tesc": "gl_out[gl_InvocationID].gl_Position = vec4(sum);",
    "tese": "gl_Position = vec4(sum);",
    "geom": "gl_Position = vec4(sum); EmitVertex();",
}


class Varying(NamedTuple):
    type: str
    qualifier: str
    is_block: bool
    gap: int

    def rows(self, draw):
        """Each with a constant index, and at times one with a variable index."""
        rows = TYPES[self.type][0]
        return rows + ["[k & 1]"] * (rows[0] == "[0]" and draw(st.integers(0, 3)) == 0)

    def lanes(self):
        row = TYPES[self.type][1]
        return [f".{lane}" for lane in "xyzw"[: int(row[-1])]] if row != "float" else [""]


VARYINGS = st.builds(
    Varying,
    st.sampled_from(list(TYPES)),
    st.sampled_from(["", "", "flat", "noperspective"]),
    st.booleans(),
    st.integers(0, 1),
)


def declarations(varyings, direction, arrayed):
    text, location = "struct Pair { vec2 x; vec2 y; };", 0
    for n, each in enumerate(varyings):
        qualifier = "flat" if each.type[0] in "id" else each.qualifier
        location += each.gap
        text += f"\nlayout(location = {location}) "
        if each.is_block:
            text += f"{direction} B{n} {{ {qualifier} {each.type} m; }} v{n}{'[]' * arrayed};"
        else:
            text += f"{qualifier} {direction} {each.type} v{n}{'[]' * arrayed};"
        location += TYPES[each.type][2]
    return text


@st.composite
def pairs(draw):
    first, second = draw(st.sampled_from(PAIRS)).split()
    varyings = draw(st.lists(VARYINGS, min_size=1, max_size=5))
    scalar = st.sampled_from(SCALARS)
    writes, changes, reads, written = [], [], [], []
    for n, each in enumerate(varyings):
        member, lanes = ".m" * each.is_block, each.lanes()
        for row in each.rows(draw):
            target = f"v{n}{OWN_VERTEX.get(first, '')}{member}{row}"
            writes.append(
                f"{target} = {TYPES[each.type][1]}({', '.join(draw(scalar) for _ in lanes)});"
            )
            lane = draw(st.sampled_from(lanes))
            written.append(target + lane)
            if draw(st.integers(0, 3)) == 0:
                value = draw(scalar if first == "mesh" else scalar | st.sampled_from(written))
                cast = {"i": "int", "d": "double"}.get(each.type[0], "float")
                guard = draw(st.sampled_from(["", "if (k > 1)"]))
                changes.append(f"{guard} {target}{lane} = {cast}({value});")
        for row in each.rows(draw):
            for lane in draw(st.lists(st.sampled_from(lanes), unique=True)):
                vertex = (
                    "" if second == "frag" else draw(st.sampled_from(["[0]", "[2]", "[k & 1]"]))
                )
                reads.append(f"sum = sum * 0.75 + float(v{n}{vertex}{member}{row}{lane});")
    body = " ".join(writes + changes)
    if first == "geom":
        body = f"vec4 b = u * (i + 1); {body.replace('a.', 'b.')} EmitVertex();"
        body = f"for (int i = 0; i < 3; i++) {{ {body} }}"
    if first == "mesh":
        body = f"SetMeshOutputsEXT(3, 1); {body}"
    return (
        stage(first, declarations(varyings, "out", first in OWN_VERTEX), body),
        stage(
            second,
            declarations(varyings, "in", second != "frag"),
            f"float sum = u.x; {' '.join(reads)} {CONSUMERS[second]}",
        ),
    )


@given(pairs(), st.sampled_from(["-O", "-Os", "", "-O --pack-varyings", "--pack-varyings"]))
def test_any_pair_computes_the_same_and_leaves_nothing_to_remove(modules, flags):
    result = Linked(*modules, flags=flags)
    first = result.boundaries[0]
    assert first.locations_after <= first.locations_before
    again = spvopt.optimize_pipeline(result.modules, flags.split()).boundaries[0]
    assert again.scalars_before == again.scalars_after == first.scalars_after
