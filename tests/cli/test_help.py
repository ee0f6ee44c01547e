"""--help, --version, the reference page and completion."""

import re

import pytest
from support.modules import ROOT

import spvopt
from spvopt.cli.commands import COMMANDS
from spvopt.cli.help import reference_page
from spvopt.cli.main import execute
from spvopt.driver.mistakes import flag_names
from spvopt.passes.registry import TOPICS


def test_help_has_every_topic_flag_and_command(capsys):
    assert execute(["-O", "--help", "--nonsense"]) == 0
    text = capsys.readouterr().out
    assert all(f"\n{heading}:\n" in text for heading in TOPICS.values())
    assert {*flag_names(), *COMMANDS} <= set(re.findall(r"[-\w]+", text))


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(command, capsys):
    assert execute([command, "-h"]) == 0
    assert capsys.readouterr().out.startswith(f"Usage: spvopt {command} ")


def test_version(capsys):
    assert execute(["--version"]) == 0
    grammar = (ROOT / "grammar" / "VERSION").read_text().strip()
    expected = (
        rf"spvopt {spvopt.__version__} \((compiled|interpreted)\), SPIR-V grammar {grammar}\n"
    )
    assert re.fullmatch(expected, capsys.readouterr().out)


def test_the_reference_page_is_current(expect_file):
    expect_file(ROOT / "docs" / "flags.md", reference_page() + "\n")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("-O --strip-d", ["plain,--strip-debug"]),
        ("--target-env opengl4.5", ["plain,opengl4.5"]),
        ("bat", ["plain,batch"]),
        ("batch --out", ["plain,--out-dir"]),
        ("batch --compact", ["plain,--compact-ids"]),
        ("dis --raw", ["plain,--raw-id"]),
        ("-O sha", ["file,sha"]),
    ],
)
def test_completion(line, expected, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("_SPVOPT_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", f"spvopt {line}")
    monkeypatch.setenv("COMP_CWORD", str(len(line.split())))
    assert execute([]) == 0
    assert capsys.readouterr().out.split() == expected
