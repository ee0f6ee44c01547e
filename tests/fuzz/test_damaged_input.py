"""No input makes the validator and -O raise anything but spvopt.Error. fuzz.py searches longer."""

import random

import pytest
from support.damage import FOUND, MUTATORS, example_binaries

import spvopt
from spvopt.validation.options import ValidatorOptions
from spvopt.validation.validator import validate_binary

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def is_optimized(data):
    """Whether it was not refused. What comes out must be valid."""
    try:
        output = spvopt.optimize(data, ["-O"])
    except spvopt.Error:
        return False
    validate_binary(output, ValidatorOptions())
    return True


@pytest.mark.parametrize("path", sorted(FOUND.iterdir()), ids=lambda path: path.name)
def test_what_fuzzing_found(path):
    assert is_optimized(path.read_bytes()) != path.stem.startswith("refused")


@pytest.mark.parametrize("form", MUTATORS)
def test_damaged_examples(form):
    rng = random.Random(form)
    seeds = sorted(example_binaries(), key=len)[:3]
    if form == "text":
        seeds = [spvopt.disassemble(seed).encode() for seed in seeds]
    outcomes = {is_optimized(MUTATORS[form](seed, rng)) for seed in seeds for _ in range(30)}
    assert outcomes == {True, False}
