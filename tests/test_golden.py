"""Each tests/passes/**/CASE.spvasm, optimized, gives CASE.expected.

`pytest --regenerate -k CASE` rewrites that file. A refusal is recorded as its message. Comment
lines in the input steer the test:

    ; Flags: --ccp -O        the flags, quoted as in a shell; required
    ; Version: 1.3           ahead of the first instruction; else the module is SPIR-V 1.6
    ; Include: NAME          tests/passes/NAME.inc stands here
    ; Unchanged              the output is the input byte for byte, and there is no CASE.expected
    ; Env: vulkan1.1         input and output are valid in this environment
    ; Validator: FLAGS       with these relaxations, which the run gets too
    ; Invalid input          the input breaks a rule; any output must still be valid
    ; Invalid output         with an invalid input: so does the output
    ; Unverified: REASON     why the interpreter cannot confirm that both compute the same
"""

import functools
import re
import shlex

import pytest
from support.modules import TESTS, compact, with_includes
from support.tools import spirv_val

import spvopt
from spvopt.driver.flags import parse_flags
from spvopt.errors import UsageError
from spvopt.interpret.compare import SAME, compare
from spvopt.ir.float_policy import FAST
from spvopt.validation.validator import validate_binary

# Some passes warn of what they do, and the expected output shows that already.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

PASSES = TESTS / "passes"
CASES = sorted(PASSES.rglob("*.spvasm"))


def case_id(path):
    return path.relative_to(PASSES).with_suffix("").as_posix()


each_case = pytest.mark.parametrize("path", CASES, ids=case_id)


class Case:
    def __init__(self, path):
        self.text = with_includes(path.read_text("utf-8"))
        assert self.has("Flags"), f"{path} has no `; Flags:` line"
        relaxations = self.words("Validator")
        self.rules = [*relaxations, *(f"--target-env={env}" for env in self.words("Env"))]
        self.input = spvopt.assemble(self.text, name=path.name)
        self.output = self.refusal = None
        try:
            self.output = spvopt.optimize(self.input, relaxations + self.words("Flags"))
        except spvopt.Error as error:
            self.refusal = error

    def header(self, name):
        return re.search(rf"^; {name}(?::(.*)|[ \t]*)$", self.text, re.MULTILINE)

    def has(self, name):
        return self.header(name) is not None

    def words(self, name):
        return shlex.split(self.header(name)[1]) if self.has(name) else []

    def check_validity(self, complaint):
        """`complaint(binary)` is empty for a valid module."""
        for side, binary in (("input", self.input), ("output", self.output)):
            if binary is None or (side == "output" and binary == self.input):
                continue
            why = complaint(binary)
            if self.has(f"Invalid {side}"):
                assert why, f"the {side} is marked invalid, but is accepted"
            else:
                assert not why, f"the {side} is invalid: {why}"


load = functools.cache(Case)


@each_case
def test_gives_expected_output(path, expect_file):
    case, expected = load(path), path.with_suffix(".expected")
    if isinstance(case.refusal, UsageError) and "unknown flag" in str(case.refusal):
        raise case.refusal
    if case.has("Unchanged"):
        assert case.refusal is None
        assert compact(case.output) == compact(case.input)
        assert case.output == case.input
        assert not expected.exists(), f"{expected} is not used"
    elif case.refusal:
        expect_file(expected, f"error: {case.refusal}\n")
    else:
        expect_file(expected, compact(case.output))

    def complaint(binary):
        try:
            validate_binary(binary, parse_flags(case.rules).options.validator)
        except spvopt.Error as error:
            return str(error)
        return ""

    case.check_validity(complaint)


@each_case
def test_spirv_val_agrees(path):
    case = load(path)
    flags = [word for rule in case.rules for word in rule.split("=")]
    case.check_validity(lambda binary: spirv_val(binary, *flags))


def verdict_on(case):
    flags = " ".join(case.words("Flags"))
    return compare(
        case.input,
        case.output,
        runs=8,
        strict_float="--strict-float" in flags,
        fast_math=parse_flags(case.words("Flags")).options.float_policy == FAST,
        specialize=not re.search("--freeze-spec-const|--set-spec-const", flags),
    )


@each_case
def test_computes_the_same(path):
    case = load(path)
    if case.refusal or case.output == case.input:
        assert not case.has("Unverified"), "there is nothing to verify"
    elif case.has("Unverified"):
        assert case.header("Unverified")[1].strip(), "give the reason"
        assert verdict_on(case).status != SAME, "this case can be verified now"
    else:
        verdict = verdict_on(case)
        assert verdict.status == SAME, verdict.message


def test_every_expected_file_has_a_case():
    assert [p for p in PASSES.rglob("*.expected") if not p.with_suffix(".spvasm").exists()] == []
