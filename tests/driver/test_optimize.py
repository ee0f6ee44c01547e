"""`spvopt.optimize`, and the options that act on a whole run."""

import gc
import struct

import pytest
from support.modules import EXAMPLES

import spvopt
from spvopt.driver.flags import parse_flags
from spvopt.driver.run import run
from spvopt.passes import tidy
from spvopt.passes.entry import MODULE, Step

BLUR = (EXAMPLES / "blur.comp.spv").read_bytes()
WORDS = struct.unpack(f"<{len(BLUR) // 4}I", BLUR)
TOO_NEW = BLUR + struct.pack("<I", 1 << 16 | 0x3FF0)
# It reads well, but lacks the capability that its memory model needs.
INVALID = spvopt.assemble(spvopt.disassemble(BLUR).replace("OpCapability Shader", ""))


@pytest.fixture
def with_engine(monkeypatch):
    """Runs flags and then a pass of the test's own, named --planted."""

    def run_with(engine, data, *flags):
        monkeypatch.setattr(tidy, "planted", engine, raising=False)
        request = parse_flags(flags)
        request.steps.append(Step("--planted", MODULE, "tidy:planted"))
        return run(request, data)

    return run_with


def crash(module, context):
    raise KeyError(7)


def drop_capabilities(module, context):
    module.capabilities = []
    return True


def test_the_public_names():
    assert all(callable(getattr(spvopt, name)) for name in spvopt.__all__)
    assert set(spvopt.__all__) <= set(dir(spvopt))
    assert not issubclass(spvopt.InternalError, spvopt.Error)
    assert not hasattr(spvopt, "optimise")


def test_the_default_is_O():
    assert spvopt.optimize(BLUR) == spvopt.optimize(BLUR, ["-O"]) != BLUR


@pytest.mark.parametrize(
    "form",
    [
        BLUR,
        bytearray(BLUR),
        memoryview(BLUR),
        struct.pack(f">{len(WORDS)}I", *WORDS),
        ", ".join(map(hex, WORDS)).encode(),
        BLUR.hex(" ").encode(),
    ],
    ids=["bytes", "bytearray", "memoryview", "big-endian", "hex words", "hex bytes"],
)
def test_without_a_change_the_output_is_the_little_endian_input(form):
    assert spvopt.optimize(form, ["--flatten-decorations"]) == BLUR


def test_assembly_in_and_out():
    text = spvopt.optimize(BLUR, ["-S"])
    assert text.decode() == spvopt.disassemble(BLUR)
    assert spvopt.optimize(text, []) == spvopt.assemble(text.decode())


@pytest.mark.parametrize("flags", [["in.spv"], ["-o", "out.spv"], ["--help"], ["--version"]])
def test_only_passes_and_options_are_flags(flags):
    with pytest.raises(spvopt.Error, match=flags[0]):
        spvopt.optimize(BLUR, flags)


@pytest.mark.parametrize("arguments", [(BLUR, "-O"), ("OpNop", []), (5, [])])
def test_wrong_types(arguments):
    with pytest.raises(TypeError):
        spvopt.optimize(*arguments)


@pytest.mark.parametrize("collecting", [False, True])
def test_the_collector_is_left_as_it_was(collecting):
    (gc.enable if collecting else gc.disable)()
    try:
        with pytest.raises(spvopt.Error):
            spvopt.optimize(BLUR[:-2], [])
        assert gc.isenabled() == collecting
    finally:
        gc.enable()


def test_a_module_too_new_for_the_target_is_refused():
    newer = BLUR[:4] + struct.pack("<I", 0x10300) + BLUR[8:]
    assert spvopt.optimize(newer, ["--target-env=vulkan1.1"]) == newer
    with pytest.raises(spvopt.Error, match=r"1\.3"):
        spvopt.optimize(newer, ["--target-env=vulkan1.0"])


def test_max_id_bound():
    roomy = BLUR[:12] + struct.pack("<I", 0xFFFFFFF0) + BLUR[16:]
    with pytest.raises(spvopt.Error, match="bound"):
        spvopt.optimize(roomy, [])
    assert spvopt.optimize(roomy, ["--max-id-bound=4294967295"]) == roomy


def test_skip_validation():
    with pytest.raises(spvopt.Error, match="Shader"):
        spvopt.optimize(INVALID, [])
    assert spvopt.optimize(INVALID, ["--skip-validation"]) == INVALID


def test_copy_unsupported():
    with pytest.raises(spvopt.Error, match=r"opcode 16368 .*--copy-unsupported"):
        spvopt.optimize(TOO_NEW, ["--strip-debug"])
    with pytest.warns(UserWarning, match="copied unchanged: .*opcode 16368"):
        assert spvopt.optimize(TOO_NEW, ["--strip-debug", "--copy-unsupported"]) == TOO_NEW


@pytest.mark.parametrize(
    "damaged",
    [BLUR[:-6], TOO_NEW[:-4] + struct.pack("<I", 9 << 16 | 0x3FF0), TOO_NEW + bytes(4), INVALID],
    ids=range(4),
)
def test_copy_unsupported_copies_no_damaged_module(damaged):
    with pytest.raises(spvopt.Error):
        spvopt.optimize(damaged, ["--copy-unsupported"])


@pytest.mark.parametrize("flags", [[], ["--skip-validation"], ["--copy-unsupported"]])
def test_a_crash_names_the_pass(with_engine, flags):
    with pytest.raises(spvopt.InternalError, match="--planted failed: KeyError"):
        with_engine(crash, BLUR, *flags)


def test_a_crash_on_unvalidated_invalid_input_is_the_inputs_fault(with_engine):
    with pytest.raises(spvopt.Error, match=r"(?s)the input is invalid.*Shader"):
        with_engine(crash, INVALID, "--skip-validation")


def test_validate_after_all_names_the_pass(with_engine):
    flags = "--validate-after-all", "--strip-debug"
    assert with_engine(lambda *_: False, BLUR, *flags).output == spvopt.optimize(BLUR, flags[1:])
    with pytest.raises(spvopt.InternalError, match="--planted left an invalid module"):
        with_engine(drop_capabilities, BLUR, *flags)


def test_warnings_are_passed_on(with_engine):
    assert with_engine(lambda _, context: context.warn("careful"), BLUR).warnings == ["careful"]


@pytest.mark.parametrize(
    "flag", ["--stats", "--time-report", "--print-all", "--validate-after-all"]
)
def test_watching_changes_nothing(flag, capsys):
    assert spvopt.optimize(BLUR, ["-O", flag]) == spvopt.optimize(BLUR, ["-O"])
    assert capsys.readouterr().out == ""


def test_stats(capsys):
    stripped = spvopt.optimize(BLUR, ["--stats", "--strip-debug", "--strip-debug"])
    _, first, second, total = map(str.split, capsys.readouterr().err.splitlines())
    had, has = (spvopt.disassemble(b, header=False).count("\n") for b in (BLUR, stripped))
    figures = had, has, has - had, len(BLUR), len(stripped), len(stripped) - len(BLUR)
    assert first == ["--strip-debug", *map(str, figures)]
    assert second == ["--strip-debug", *map(str, (has, has, 0, len(stripped), len(stripped), 0))]
    assert total == ["total", *first[1:]]


def test_time_report_has_a_row_for_each_pass(capsys):
    spvopt.optimize(BLUR, ["--time-report", "--strip-debug", "--compact-ids"])
    rows = [line.split() for line in capsys.readouterr().err.splitlines()[1:]]
    assert [row[0] for row in rows] == ["--strip-debug", "--compact-ids", "total"]
    assert all(float(figure) >= 0 for row in rows for figure in row[1:])


def test_print_all(capsys):
    stripped = spvopt.optimize(BLUR, ["--print-all", "--strip-debug"])
    assert capsys.readouterr().err == (
        f"; IR before pass strip-debug\n{spvopt.disassemble(BLUR)}\n"
        f"; IR after last pass\n{spvopt.disassemble(stripped)}\n"
    )
