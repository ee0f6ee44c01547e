"""spvopt pipeline"""

import json
import shutil
from pathlib import Path

import pytest
from support.modules import EXAMPLES

import spvopt
from spvopt.cli.main import execute

PAIR = ["model.vert.spv", "model.frag.spv"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in PAIR:
        shutil.copy(EXAMPLES / name, name)


def read(*paths):
    return tuple(Path(path).read_bytes() for path in paths)


def test_writes_what_the_function_returns_and_says_what_went(capsys):
    assert (
        execute(
            ["pipeline", "-O", "--verify=required", "--stats", "--json", *PAIR, "--out-dir", "a/b"]
        )
        == 0
    )
    assert read(*(f"a/b/{name}" for name in PAIR)) == spvopt.optimize_pipeline(read(*PAIR)).modules
    out, err = capsys.readouterr()
    assert "vertex to fragment: scalars 23 -> 6, locations 7 -> 3\n" in err
    assert "  location 4: detailUv equals uv.x, uv.y\n" in err
    document = json.loads(out)
    assert document["files"][0]["removed_bindings"] == [{"set": 0, "binding": 1, "name": "sun"}]
    assert document["boundaries"][0]["changes"][-1] == {
        "name": "toEye.xyz",
        "location": 6,
        "components": [0, 1, 2],
        "fate": "unread",
        "detail": "",
    }


@pytest.mark.parametrize("level", [["-O"], []])
def test_tidying_comes_after_linking(level):
    modules = spvopt.optimize_pipeline(read(*PAIR), [*level, "--compact-ids"]).modules
    assert modules == tuple(spvopt.optimize(binary, ["--compact-ids"]) for binary in modules)


def test_assembly_is_written_on_request_and_over_assembly():
    assert execute(["pipeline", "-S", *PAIR, "--out-dir", "text"]) == 0
    names = [f"text/{name}asm" for name in PAIR]
    assert execute(["pipeline", "-O", *names, "--out-dir", "text"]) == 0
    assert all(b"OpEntryPoint" in text and b"tangent" not in text for text in read(*names))


def test_a_mismatch_writes_nothing(capsys):
    shutil.copy(EXAMPLES / "skinning.vert.spv", ".")
    assert execute(["pipeline", "-O", PAIR[1], "skinning.vert.spv", "--out-dir", "out"]) == 1
    assert (
        "skinning.vert.spv and model.frag.spv: the stages do not match" in capsys.readouterr().err
    )
    assert not Path("out").exists()


@pytest.mark.parametrize("old", [None, b"old"])
def test_a_file_that_cannot_be_written_takes_the_others_back(old, capsys):
    Path("out", PAIR[1]).mkdir(parents=True)
    first = Path("out", PAIR[0])
    if old:
        first.write_bytes(old)
    assert execute(["pipeline", "-O", *PAIR, "--out-dir", "out"]) == 1
    assert "cannot write out/model.frag.spv" in capsys.readouterr().err
    assert (first.read_bytes() if first.exists() else None) == old


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (PAIR, "give --out-dir DIR"),
        (["--out-dir=out"], "name the file of each stage"),
        ([*PAIR, "--out-dir=out", "--report=a.html"], "--report describes one module"),
        ([*PAIR, "--out-dir=out", "--pack-varying"], "--pack-varyings"),
        ([PAIR[0], "other/model.vert.spv", "--out-dir=out"], "would both be written"),
        ([PAIR[0], "missing.spv", "--out-dir=out"], "cannot read missing.spv"),
    ],
)
def test_mistakes(arguments, message, capsys):
    assert execute(["pipeline", *arguments]) == 1
    assert message in capsys.readouterr().err
