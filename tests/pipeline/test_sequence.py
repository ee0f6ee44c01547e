"""--verify catches a wrong change of a boundary."""

import pytest
from support.pipelines import stage

import spvopt
from spvopt.interpret.compare import DIFFERENT, NO_VERDICT, SAME
from spvopt.pipeline import plan
from spvopt.pipeline.sequence import compare_boundary
from spvopt.pipeline.stages import Stage
from spvopt.spec.enums import ExecutionModel

MODELS = {
    "vert": ExecutionModel.Vertex,
    "tesc": ExecutionModel.TessellationControl,
    "tese": ExecutionModel.TessellationEvaluation,
    "geom": ExecutionModel.Geometry,
    "mesh": ExecutionModel.MeshEXT,
    "frag": ExecutionModel.Fragment,
}
OUT, IN = "layout(location = 0) out vec4 v", "layout(location = 0) in vec4 v"
FRAGMENT = "frag", IN, "colour = v"
EMIT = "EmitVertex();"
# Two words, and then each stage with its varying and its code. The words take turns as WORD.
PAIRS = {
    "lane": ("xyzw xyzz", "vert", OUT, "v = a.WORD", *FRAGMENT),
    "vertex": ("1 2", "vert", OUT, "v = a", "geom", f"{IN}[]", f"gl_Position = v[WORD]; {EMIT}"),
    "centroid": ("smooth centroid", "vert", OUT, "v = a", "frag", f"WORD {IN}", "colour = v"),
    "flat": ("smooth flat", "vert", OUT, "v = a", "frag", f"WORD {IN}", "colour = v"),
    "position": ("Position.x PointSize", "vert", OUT, "gl_WORD = a.x; v = a", *FRAGMENT),
    "passed position": (
        "Position.x PointSize", "vert", OUT, "gl_WORD = a.x",
        "geom", f"{IN}[]", f"gl_Position = gl_in[1].gl_Position; {EMIT}",
    ),
    "feedback": ("a u", "vert", f"layout(xfb_offset = 0) {OUT}", "v = WORD", "frag", IN, ""),
    "patch": ("u -u", "tesc", f"patch {OUT}", "v = WORD", "tese", f"patch {IN}", "gl_Position = v"),
    "control point": (
        "a u", "tesc", f"{OUT}[]", "v[gl_InvocationID] = WORD",
        "tese", f"{IN}[]", "gl_Position = v[2]",
    ),
    "last primitive": ("u -u", "geom", OUT, f"v = u; {EMIT}" * 5 + f"v = WORD; {EMIT}", *FRAGMENT),
    "mesh": ("a u", "mesh", f"{OUT}[]", "v[gl_LocalInvocationIndex] = WORD", *FRAGMENT),
}  # fmt: skip


def verdicts(case):
    words, first, output, store, second, input, use = case
    before, after = (
        [
            stage(kind, f"{text};".replace("WORD", word), f"{body};".replace("WORD", word))
            for kind, text, body in ((first, output, store), (second, input, use))
        ]
        for word in words.split()
    )
    stages = Stage(MODELS[first], 0, ""), Stage(MODELS[second], 1, "")
    return [compare_boundary(stages, before, other).status for other in (before, after)]


@pytest.mark.parametrize("name", PAIRS)
def test_a_planted_change_is_found(name):
    assert verdicts(PAIRS[name]) == [SAME, DIFFERENT]


def test_a_read_that_no_run_reaches_leaves_no_verdict():
    fragment = "frag", "layout(location = 0) in WORD v", "if (k * k * k == 2) colour = v.xyxy"
    assert verdicts(("vec4 vec2", "vert", OUT, "v = a", *fragment)) == [SAME, NO_VERDICT]


def test_a_fault_of_the_linker_is_blamed_on_it(monkeypatch):
    monkeypatch.setattr(plan.Writes, "history", lambda *_: "all alike")
    modules = stage("vert", f"{OUT};", "v = a;"), stage("frag", f"{IN};", "colour = v;")
    with pytest.raises(
        spvopt.InternalError, match="linking the vertex and fragment stages changed"
    ):
        spvopt.optimize_pipeline(modules, ["-O", "--verify"])
