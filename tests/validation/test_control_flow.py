"""Control flow at the limits, and drawn at random."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.rule_cases import shader
from support.tools import spirv_val

import spvopt
from spvopt.analysis.dominators import DominatorTree, reverse_postorder


def nested(depth, breaks):
    """Selections `depth - 1` deep in a loop, with many breaks from the innermost."""
    lines = ["OpBranch %head", "%head = OpLabel", "OpLoopMerge %end %again None", "OpBranch %in0"]
    for level in range(depth - 1):
        lines += [f"%in{level} = OpLabel", f"OpSelectionMerge %out{level} None"]
        lines += [f"OpBranchConditional %true %in{level + 1} %out{level}"]
    for step in range(depth - 1, depth - 1 + breaks):
        lines += [f"%in{step} = OpLabel", f"OpBranchConditional %true %end %in{step + 1}"]
    lines += [f"%in{depth - 1 + breaks} = OpLabel"]
    for level in reversed(range(depth - 1)):
        lines += [f"OpBranch %out{level}", f"%out{level} = OpLabel"]
    return [*lines, "OpBranch %again", "%again = OpLabel", "OpBranch %head", "%end = OpLabel"]


def test_the_deepest_nesting_with_many_breaks():
    binary = shader(nested(1023, 10_000))
    assert spvopt.optimize(binary, []) == binary


def test_one_level_too_deep():
    with pytest.raises(spvopt.Error, match="1024 levels of control flow, and the limit is 1023"):
        spvopt.optimize(shader(nested(1024, 1)), [])


def test_many_cases_that_fall_through():
    cases = range(10_000)
    lines = ["OpSelectionMerge %c10000 None"]
    lines += ["OpSwitch %i1 %c10000 " + " ".join(f"{case} %c{case}" for case in cases)]
    for case in cases:
        lines += [f"%c{case} = OpLabel", f"OpBranch %c{case + 1}"]
    binary = shader([*lines, "%c10000 = OpLabel"])
    assert spvopt.optimize(binary, []) == binary


@pytest.mark.parametrize("again", ["%head", "%entry"])
def test_no_pass_edits_a_loop_without_structure(again):
    lines = ["OpBranch %head", "%head = OpLabel", f"OpLoopMerge %end {again} None", "OpBranch %end"]
    binary = shader([*lines, "%end = OpLabel", "OpBranch %head", "%last = OpLabel"])
    assert spvopt.optimize(binary, []) == binary
    with pytest.raises(spvopt.Error, match=r"(?s)continue.*--copy-unsupported writes it unchanged"):
        spvopt.optimize(binary, ["-O"])
    with pytest.warns(UserWarning, match="copied unchanged"):
        assert spvopt.optimize(binary, ["-O", "--copy-unsupported"]) == binary


# Structured code whose edges the property below rewires: merge operands, then targets.
SKELETON = [
    ([], [1]), ([10, 8], [2, 10]), ([7], [7, 3, 6]), ([5], [4, 5]), ([], [7]), ([], [6]),
    ([], [7]), ([], [8]), ([], [9]), ([], [1, 10]), ([], []),
]  # fmt: skip
BLOCKS = st.integers(1, len(SKELETON) - 1)


def rewired(edits):
    blocks = [(list(merge), list(targets)) for merge, targets in SKELETON]
    for source, position, target in edits:
        targets = blocks[source][1]
        if position < len(targets):
            targets[position] = target
        elif len(targets) < 2:
            targets.append(target)
    lines = ["OpBranch %b0"]
    for number, (merge, targets) in enumerate(blocks):
        names = [f"%b{target}" for target in targets]
        lines += [f"%b{number} = OpLabel"]
        if merge:
            kind = "OpLoopMerge" if len(merge) == 2 else "OpSelectionMerge"
            lines += [f"{kind} {' '.join(f'%b{block}' for block in merge)} None"]
        forms = ["OpReturn", "OpBranch {}", "OpBranchConditional %true {} {}"]
        lines += [[*forms, "OpSwitch %i1 {} 1 {} 2 {}"][len(names)].format(*names)]
    return shader([*lines, "%last = OpLabel"])


@settings(max_examples=max(150, settings().max_examples))
@given(st.lists(st.tuples(BLOCKS, st.integers(0, 2), BLOCKS), max_size=2))
def test_rewired_edges_get_the_verdict_of_spirv_val(edits):
    binary = rewired(edits)
    try:
        spvopt.optimize(binary, [])
    except spvopt.Error as error:
        assert spirv_val(binary), error
    else:
        assert spirv_val(binary) == ""


@settings(max_examples=max(200, settings().max_examples))
@given(st.lists(st.lists(st.integers(0, 8), min_size=1, max_size=3), min_size=9, max_size=9))
def test_a_dominator_is_on_every_path(successors):
    tree = DominatorTree(successors)
    for node in tree.order:
        cut = [[] if source == node else targets for source, targets in enumerate(successors)]
        bypassing = set(reverse_postorder(cut, 0)) - {node}
        dominated = {other for other in tree.order if tree.dominates(node, other)}
        assert dominated == set(tree.order) - bypassing
