"""Reading and writing lose nothing, as words or as text."""

import random
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.grammar_modules import drawn_module, grammar, grammar_modules
from support.modules import EXAMPLES, compact

import spvopt
from spvopt.binary.reader import read_module, read_stream
from spvopt.binary.writer import write_stream
from spvopt.passes.finish import write_module

each_example = pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.spv")), ids=lambda p: p.name)


def check_round_trips(binary):
    assert write_stream(read_stream(binary)) == binary
    numbered = spvopt.disassemble(binary, raw_ids=True)
    assert spvopt.assemble(numbered, preserve_numeric_ids=True) == binary
    named = spvopt.assemble(spvopt.disassemble(binary))
    assert named == spvopt.assemble(numbered)


@given(grammar_modules())
def test_modules_drawn_from_the_grammar(binary):
    check_round_trips(binary)


def test_every_opcode():
    check_round_trips(drawn_module(random.Random(1), grammar()["instructions"]))


@given(grammar_modules())
def test_big_endian_input_is_written_little_endian(binary):
    count = len(binary) // 4
    swapped = struct.pack(f">{count}I", *struct.unpack(f"<{count}I", binary))
    assert write_stream(read_stream(swapped)) == binary


@each_example
def test_no_pass_keeps_every_byte(path):
    assert spvopt.optimize(path.read_bytes(), []) == path.read_bytes()


@each_example
def test_a_module_is_laid_out_as_it_came(path):
    assert compact(write_module(read_module(path.read_bytes()))) == compact(path.read_bytes())


@st.composite
def damaged(draw):
    data = bytearray(
        (EXAMPLES / draw(st.sampled_from(["groups.spv", "tonemap.frag.spv"]))).read_bytes()
    )
    rng = draw(st.randoms(use_true_random=True))
    for _ in range(draw(st.integers(1, 3))):
        at = rng.randrange(len(data) // 4) * 4
        word = rng.choice(
            [0, 0xFFFFFFFF, rng.randrange(60), rng.getrandbits(32), rng.getrandbits(19)]
        )
        data[at : at + 4] = word.to_bytes(4, "little")
    return bytes(data[: draw(st.none() | st.integers(0, len(data)))])


@given(st.lists(damaged(), min_size=3, max_size=3))
def test_damage_is_refused_or_carried_through(binaries):
    for binary in binaries:
        try:
            assert spvopt.optimize(binary, []) == binary
        except spvopt.Error as refusal:
            assert str(refusal)


@given(st.lists(damaged(), min_size=3, max_size=3))
def test_what_is_disassembled_of_a_damaged_module_assembles(binaries):
    for binary in binaries:
        try:
            text = spvopt.disassemble(binary, raw_ids=True, header=False, unknown_opcodes=True)
        except spvopt.Error:
            continue
        if "OpUnknown" not in text and ("OpExtInstImport" not in text or '"GLSL.std.450"' in text):
            assert len(spvopt.assemble(text)) == len(binary)
