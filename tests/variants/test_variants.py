"""spvopt variants"""

import json
from pathlib import Path

import pytest
from support.command import run_command
from support.modules import EXAMPLES
from support.tools import spirv_val

import spvopt
from spvopt.cli.main import execute
from spvopt.interpret.compare import SAME, compare

UBER = EXAMPLES / "uber.frag.spv"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def variants(*arguments):
    done = run_command("variants", UBER, "--out-dir=out", *arguments)
    assert done.returncode == 0, done.stderr
    manifest = json.loads(Path("out/uber.frag.variants.json").read_text())
    assert (manifest["format_version"], manifest["source"]) == (1, "uber.frag.spv")
    return manifest["variants"]


def names(entries):
    return {each["name"] for each in entries}


@pytest.mark.parametrize("flags", ["-O", "-Os --strip-debug --keep-interface-names"])
def test_each_combination_is_made_and_those_alike_share_a_file(flags):
    made = variants(
        *flags.split(), "--vary", "SHADOWS=true,false", "--vary=2=0,1", "--vary=LIGHTS=1,3"
    )
    assert [tuple(each["values"].values()) for each in made] == [
        (shadows, soft, lights)
        for shadows in (True, False)
        for soft in (False, True)
        for lights in (1, 3)
    ]
    assert [int(each["file"].split(".")[2]) for each in made] == [0, 1, 2, 3, 4, 5, 4, 5]
    assert len(list(Path("out").glob("*.spv"))) == 6
    for each in made:
        binary = Path("out", each["file"]).read_bytes()
        assert (len(binary), spirv_val(binary)) == (each["bytes"], "")
        shadows = each["values"]["SHADOWS"]
        assert ("shadowMap" in names(each["bindings"])) == shadows
        assert ("shadowPosition" in names(each["inputs"])) == shadows
        assert names(each["constants"]) == {"NORMAL_MAP", "FOG", "SHININESS"}
        pairs = " ".join(f"{name}:{int(value)}" for name, value in each["values"].items())
        alone = spvopt.optimize(UBER.read_bytes(), [f"--specialize={pairs}"])
        assert compare(alone, binary, runs=4).status == SAME


def test_a_list_as_people_save_it():
    text = "\ufeff# materials\r\nFOG=false  SHININESS = 0.1 \r\n\r\n"
    text += "LIGHTS=2, FOG=1 # far\r\nFOG=true LIGHTS=2"
    Path("list.txt").write_bytes(text.encode())
    made = variants("-O", "--combinations", "list.txt", "--vary", "SHADOWS=false")
    assert [each["values"] for each in made] == [
        {"FOG": False, "SHININESS": 0.1, "SHADOWS": False},
        {"LIGHTS": 2, "FOG": True, "SHADOWS": False},
    ]


def test_the_values_are_set_before_any_flag_runs():
    made = variants("--freeze-spec-const", "--strip-debug", "-O", "--vary=FOG=true,false", "-S")
    assert ["Exp" in Path("out", each["file"]).read_text() for each in made] == [True, False]
    assert [each["constants"] for each in made] == [[], []]


def test_the_result_does_not_depend_on_the_workers():
    arguments = "-O", "--specialize=FOG:false", "--vary=LIGHTS=1,2,3,4"
    first = (
        variants(*arguments, "-j1"),
        [path.read_bytes() for path in sorted(Path("out").iterdir())],
    )
    assert (
        variants(*arguments, "-j3"),
        [path.read_bytes() for path in sorted(Path("out").iterdir())],
    ) == first


def test_a_variant_that_fails_is_named_and_nothing_is_written():
    done = run_command(
        "variants", UBER, "--out-dir=out", "--vary=FOG=0,1", "--struct-packing=No:std140"
    )
    assert done.returncode == 1
    assert b"uber.frag.spv with FOG=1: --struct-packing" in done.stderr
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "nothing to vary"),
        (["--vary=FOG"], "expected NAME=A,B"),
        (["--vary=FOG=1", "--vary=FOG=0"], "FOG is given twice"),
        (["--vary=FOG=1", "--vary=4=0"], "sets one constant twice"),
        (["--vary=FOGG=1"], "no specialization constant is 'FOGG'; the module has"),
        (["--vary=LIGHTS=1,many"], "bad value 'many' for specialization constant 1"),
        (["--vary=FOG=1", "--specialize=4:0"], "both varied and given to --specialize"),
        (["--vary=FOG=1", "--specialize=NONE:0"], "no module has the specialization constant"),
        ([f"--vary=C{n}=0,1" for n in range(40)], "more than the limit of 16,384"),
        (["--combinations", str(EXAMPLES / "uber.frag")], "uber.frag:2: '//' is not NAME=VALUE"),
    ],
)
def test_mistakes_are_refused_before_any_work(arguments, message, capsys):
    assert execute(["variants", "-O", str(UBER), "--out-dir=out", *arguments]) == 1
    assert message in capsys.readouterr().err
    assert not Path("out").exists()


def test_in_a_batch_a_name_need_only_be_in_one_module():
    files = UBER, EXAMPLES / "blur.comp.spv"
    assert run_command("batch", "--specialize=FOG:false", *files, "--out-dir=out").returncode == 0
    assert Path("out/blur.comp.spv").read_bytes() == files[1].read_bytes()
    assert "override FOG" not in spvopt.show(Path("out/uber.frag.spv").read_bytes())
    for flags in (["--specialize=FOGG:0"], ["--strip-debug", "--specialize=FOG:0"]):
        done = run_command("batch", *flags, *files, "--out-dir=other")
        assert (done.returncode, Path("other").exists()) == (1, False)
        assert b"--specialize" in done.stderr
