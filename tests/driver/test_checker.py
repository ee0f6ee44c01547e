"""The IR checker, which runs after every step of every test, finds planted faults."""

import pytest
from support.modules import EXAMPLES

import spvopt
from spvopt.analysis.flow import flow_of
from spvopt.analysis.uniformity import uniformity_of
from spvopt.analysis.uses import count_uses
from spvopt.driver.flags import parse_flags
from spvopt.driver.run import run
from spvopt.ir.core import FLOW, UNIFORMITY, release_scratch
from spvopt.passes import values
from spvopt.passes.entry import FUNCTION, Step
from spvopt.spec.opcodes import Op

BLUR = spvopt.optimize((EXAMPLES / "blur.comp.spv").read_bytes(), ["-O"])


def forks(function):
    return [block for block in function.blocks if block.terminator.op == Op.BranchConditional]


def silent_edit(function, _):
    function.blocks[0].body[0].literals += (0,)
    return False


def idle_claim(function, _):
    return True


def unreported_edge(function, _):
    flow_of(function)
    forks(function)[0].terminator.args[1:] = forks(function)[0].terminator.args[:0:-1]
    return True


def stolen_instruction(function, _):
    function.blocks[-1].body.append(function.blocks[0].body[0])
    return True


def use_before_definition(function, _):
    function.blocks[0].body.reverse()
    return True


def short_phi(function, _):
    del next(block for block in function.blocks if block.phis).phis[0].args[:2]
    return True


def stale_uniformity(function, context):
    uniform = uniformity_of(function, context.effects).uniform
    inst = next(inst for inst in function.instructions() if inst in uniform and inst.op != Op.Phi)
    inst.args[0] = context.module.constants.undef(inst.args[0].type)
    return True


def nested_walk(function, _):
    claim = count_uses(function)
    count_uses(function)
    release_scratch(claim)


def unasked_flow(function, _):
    return function.blocks[0].successors[0] is None


@pytest.mark.parametrize(
    ("engine", "message"),
    [
        (silent_edit, "returned False"),
        (idle_claim, "returned True"),
        (unreported_edge, "without `control_changed`"),
        (stolen_instruction, "not owned"),
        (use_before_definition, "does not dominate"),
        (short_phi, "does not match the edges"),
        (stale_uniformity, "no longer uniform"),
        (nested_walk, "nested walk"),
        (unasked_flow, "IndexError"),
    ],
)
def test_finds(engine, message, monkeypatch):
    monkeypatch.setenv("SPVOPT_CHECK_IR", "1")
    monkeypatch.setattr(values, "planted", engine, raising=False)
    request = parse_flags([])
    request.steps.append(Step("planted", FUNCTION, "values:planted", keeps=FLOW | UNIFORMITY))
    with pytest.raises(spvopt.InternalError, match=message):
        run(request, BLUR)
