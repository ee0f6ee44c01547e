"""The facts that the published grammar lacks."""

import copy
import json

import pytest
from support.grammar_modules import grammar, merge_supplement
from support.modules import ROOT, compact

import spvopt


def test_every_line_adds_to_the_published_grammar():
    published = json.loads((ROOT / "grammar" / "spirv.core.grammar.json").read_text("utf-8"))
    assert merge_supplement(published, {}) == []


def test_lines_are_reported_once_the_grammar_has_caught_up():
    needless = merge_supplement(copy.deepcopy(grammar()), {})
    assert "Capability 4229 Float4EXT" in needless
    assert "Op 5304 OpHitObjectRecordFromQueryEXT" in needless


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("OpCapability CooperativeMatrixDecodeVectorNV", [0x20011, 5447]),
        ("OpCapability Float4EXT", [0x20011, 4229]),
        ("%1 = OpTypeFloat 4 Float4E2M1EXT", [0x40016, 1, 4, 4225]),
    ],
)
def test_newer_names(text, words):
    binary = spvopt.assemble(text)
    assert binary[20:] == b"".join(word.to_bytes(4, "little") for word in words)
    assert compact(binary).split()[-1] == text.split()[-1]


def test_an_older_name_stays_as_an_alias():
    assert compact(spvopt.assemble("OpCapability SplitBarrierINTEL")) == (
        "OpCapability SplitBarrierEXT\n"
    )
