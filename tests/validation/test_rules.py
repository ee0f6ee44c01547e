"""Each rule, on a module that just keeps it or just breaks it."""

import pytest
from support.modules import ROOT
from support.rule_cases import CASES
from support.tools import spirv_val

from spvopt.cli.main import execute
from spvopt.spec.opcodes import Glsl, Op
from spvopt.validation.options import ValidatorOptions
from spvopt.validation.rules import rules_of
from spvopt.validation.validator import validate_binary

each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)


@each_case
def test_verdict(case, tmp_path, capsys):
    path = tmp_path / "case.spv"
    path.write_bytes(case.binary())
    status = execute(["val", *case.flags, str(path)])
    message = capsys.readouterr().err
    assert (status, bool(message)) == ((1, True) if case.error else (0, False)), message
    assert case.error in message


@each_case
def test_spirv_val_agrees(case):
    refusal = spirv_val(case.binary(), *case.flags)
    assert bool(refusal) == bool(case.error), refusal


def test_every_opcode_has_rules_and_all_arithmetic_a_type_check():
    numbers = [n for names in (Op, Glsl) for name, n in vars(names).items() if name[0] != "_"]
    unchecked = {op for op in numbers if not (rules_of(op).signature or rules_of(op).check)}
    computing = [*range(Op.VectorExtractDynamic, Op.AtomicXor + 1), *range(Glsl.Round, Glsl.NClamp)]
    assert unchecked.intersection(computing) == {Op.EmitVertex, Op.EndPrimitive}


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.*.spv")), ids=lambda p: p.name)
def test_the_examples_are_valid_even_strictly(path):
    assert execute(["val", "--target-env", "vulkan1.3", str(path)]) == 0
    validate_binary(path.read_bytes(), ValidatorOptions().made_strict())
