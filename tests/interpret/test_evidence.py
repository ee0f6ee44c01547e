"""Getting past a kernel's guards, by search or by given inputs, and saying so when that fails."""

import struct

import pytest
from support.shader_pairs import compiled, pair, verdict_on

import spvopt
from spvopt.cli.main import execute
from spvopt.errors import UsageError
from spvopt.interpret.compare import DIFFERENT, NO_VERDICT, SAME, compare

KERNEL = """
layout(local_size_x_id = 0) in;
layout(constant_id = 0) const uint THREADS = 32;
layout(constant_id = 1) const uint MODE = 0;
layout(push_constant) uniform Parameters {{ uint columns, flags; float scale; uint sizes[2]; }} p;
layout(binding = 0) readonly buffer Keys {{ uint keys[]; }};
layout(binding = 1) buffer Results {{ float results[]; }};
layout(binding = 2) buffer Log {{ uint count; }};
shared float tile[THREADS];
uint hash(uint n) {{ n *= 0x9e3779b1u; n ^= n >> 15; n *= 0x85ebca6bu; return n ^ n >> 13; }}
void main() {{ uint i = gl_LocalInvocationID.x; {} }}
"""
CHANGE = "results[i] = results[i] «*¦-» 3.0;"


def locked(key):
    """No search can invert the hash, which is this for 77."""
    n = 77 * 0x9E3779B1 % 2**32
    n = (n ^ n >> 15) * 0x85EBCA6B % 2**32
    return KERNEL.format(f"if (hash({key} - 1000) == {n ^ n >> 13}u) {{ {CHANGE} }}")


@pytest.mark.parametrize(
    "guard",
    [
        "if (i < p.columns / 4096)",
        "if ((p.flags >> 20 & 0xff) == 0x5a && p.columns % 1000 == 999)",
        "if (MODE * 3 == 3000)",
        "if (p.columns < MODE) if (p.columns / 1000 == 70)",
        "float local[(MODE + 1) / 100]; local[0] = 1;",
        "if (p.scale * 3.0 + 1.0 > 9000.0)",
        "if (keys[p.flags] + 5 == 70000)",
        "if (gl_GlobalInvocationID.x == 3333)",
        "switch (p.flags - 700) { case 33: break; default: return; }",
        "for (uint k = 0; k < p.columns / 512; k++) if (k == 3)",
    ],
)
def test_the_search_gets_past(guard):
    verdict = verdict_on("comp", KERNEL.format(guard + CHANGE))
    assert verdict.status == DIFFERENT, verdict.message


def test_a_tiled_product():
    body = (
        "float sum = 0; for (uint k = 0; k < p.columns / 256; k++) {"
        "tile[i] = results[THREADS * (k + 1) + i]; barrier();"
        "for (uint j = 0; j < THREADS; j += 17) sum += tile[j] «*¦-» p.scale; barrier(); }"
        "if (i < p.sizes[1]) results[i] = sum;"
    )
    right, wrong = pair("comp", KERNEL.format(body))
    assert compare(right, spvopt.optimize(right, ["-O"]), runs=4).status == SAME
    found = compare(right, wrong)
    assert found.status == DIFFERENT
    assert "p.columns=" in found.message
    assert compare(right, wrong, runs=1, seed=found.seed).message == found.message


def test_thin_evidence_is_no_verdict_and_says_what_is_missing():
    binaries = pair("comp", locked("p.flags"))
    verdict = compare(*binaries)
    assert verdict.status == NO_VERDICT
    assert "of 'main' never ran" in verdict.message
    assert compare(*binaries, coverage=0).status == SAME


def test_each_output_must_be_seen():
    source = locked("p.flags").replace("if (hash(", "count = " + "hash(i) + " * 9 + "1; if (hash(")
    verdict = verdict_on("comp", source, runs=2, coverage=0.5)
    assert verdict.status == NO_VERDICT
    assert "nothing defined of set 0, binding 1" in verdict.message


def test_undefined_results_are_no_evidence():
    verdict = verdict_on("comp", KERNEL.format("float unset; results[i] = unset «*¦-» p.scale;"))
    assert verdict.status == NO_VERDICT
    assert "led to no defined output" in verdict.message


@pytest.mark.parametrize(
    ("guard", "options"),
    [
        ("bool off = false; if (off)", {}),
        ("for (int k = 0; k < 3; k++) if (k == 7)", {}),
        ("if (MODE == 1)", {"specialize": False}),
        ("if (MODE == 1)", {"given": ["MODE=2"]}),
        ("if (p.flags == 1)", {"given": ["p.flags=2"]}),
    ],
)
def test_code_that_no_input_can_reach_is_not_missed(guard, options):
    verdict = verdict_on("comp", KERNEL.format(f"count = i; {guard} {CHANGE}"), runs=4, **options)
    assert (verdict.status, verdict.reached) == (SAME, 1.0), verdict.message


@pytest.mark.parametrize(
    ("key", "given"),
    [
        ("MODE", "MODE=1077"),
        ("MODE", "1=0x435"),
        ("p.flags", "p.flags=1077"),
        ("p.flags", " flags = 1077 "),
        ("p.flags", "push.1=1077"),
        ("p.sizes[1]", "Parameters.sizes=5, 1077"),
        ("keys[2]", "keys[2]=1077"),
        ("keys[2]", "0:0=1,2,1077"),
        ("keys[keys.length() - 1]", "Keys=@keys.bin"),
    ],
)
def test_given_inputs(key, given, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "keys.bin").write_bytes(struct.pack("<3I", 1, 2, 1077))
    assert verdict_on("comp", locked(key), given=[given]).status == DIFFERENT


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ("colums=1", "did you mean 'columns'"),
        ("9=1", "no specialization constant"),
        ("p.rows=1", "no member or element 'rows'"),
        ("p.sizes[2]=1", "no member or element '2'"),
        ("p.sizes=1,2,3", "too many"),
        ("p.flags=1.5", "is no uint"),
        ("MODE=4294967296", "does not fit"),
        ("Keys=@/no/such/file", "No such file"),
        ("SubgroupSize=5", "expected one of"),
        ("MODE", "expected name=value"),
    ],
)
def test_a_bad_input_is_refused(given, reason):
    binary = compiled("comp", KERNEL.format("count = keys[p.flags] + MODE;"))
    with pytest.raises(UsageError, match=reason):
        compare(binary, binary, given=[given])


def test_the_command_and_the_flag_take_inputs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, binary in zip("ab", pair("comp", locked("p.flags")), strict=True):
        (tmp_path / name).write_bytes(binary)
    assert execute(["verify", "a", "b"]) == 2
    assert execute(["verify", "a", "b", "--coverage", "0"]) == 0
    assert execute(["verify", "a", "b", "--input", "p.flags=1077"]) == 1
    assert "p.flags=1077" in capsys.readouterr().out
    flags = ["--strip-debug", "-O", "--verify=required", "a", "-o", "out"]
    assert execute(flags) == 1
    assert execute([*flags, "--verify-input", "p.flags=1077"]) == 0


def test_an_output_of_which_only_some_lanes_are_written():
    right, wrong = pair(
        "frag",
        "layout(location = 0) in vec3 tint; layout(location = 0) out vec4 colour;"
        "void main() { colour.rgb = tint.«xyz¦xzy»; }",
    )
    assert compare(right, spvopt.optimize(right, ["-O"])).status == SAME
    assert compare(right, spvopt.optimize(wrong, ["-O"])).status == DIFFERENT
