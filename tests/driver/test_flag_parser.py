import re

import pytest
from support.tools import run_tool

import spvopt
from spvopt.driver.flags import find_flag, parse_arguments, parse_flags
from spvopt.driver.options import OPTIONS
from spvopt.errors import UsageError
from spvopt.passes.registry import all_passes

DEFAULTS = "--set-spec-const-default-value"


def steps(*arguments):
    return [(step.name, step.settings) for step in parse_arguments(arguments).steps]


def test_passes_keep_their_order_and_repeat():
    flags = ["--strip-debug", "--compact-ids", "--strip-debug"]
    assert [name for name, _ in steps(*flags)] == flags


def test_files_stand_anywhere():
    request = parse_arguments(["-o", "-", "in.spv", "--strip-debug", "--", "-odd.spv"])
    assert (request.inputs, request.output) == (["in.spv", "-odd.spv"], "-")


def test_a_required_value_follows_equals_or_a_space():
    joined = parse_arguments([f"{DEFAULTS}=1:2 3:4", "--target-env=vulkan1.1", "-o=a=b"])
    spaced = parse_arguments([DEFAULTS, "1:2 3:4", "--target-env", "vulkan1.1", "-o", "a=b"])
    for request in (joined, spaced):
        assert request.flags == [f"{DEFAULTS}=1:2 3:4", "--target-env=vulkan1.1"]
        assert request.options.validator.target_env.name == "vulkan1.1"
        assert (request.inputs, request.output) == ([], "a=b")


def test_an_optional_value_follows_equals_only():
    assert parse_arguments(["--scalar-replacement", "7"]).inputs == ["7"]
    assert steps("--scalar-replacement=7")[0][1][-1] == 7
    assert steps("--scalar-replacement")[0][1][-1] == 100


def test_levels_take_two_dashes_too():
    assert steps("--O", "--Os") == steps("-O", "-Os")


def test_each_switch_sets_an_attribute_that_exists():
    def state(request):
        holders = request, request.options, request.options.validator
        return [{k: v for k, v in vars_of(holder).items() if v is True} for holder in holders]

    def vars_of(holder):
        return {name: getattr(holder, name) for name in dir(holder) if not name.startswith("_")}

    blank = parse_arguments([])
    known = {*vars_of(blank), *vars_of(blank.options), *vars_of(blank.options.validator)}
    for option in (option for group in OPTIONS.values() for option in group if not option.form):
        request = parse_arguments([option.name])
        changed = {name for holder in state(request) for name in holder}
        assert changed <= known
        assert changed or request.watchers or request.query or request.format, option.name


def test_legalizing_relaxes_the_validator():
    assert parse_flags(["--legalize-hlsl"]).options.validator.before_hlsl_legalization


def test_numeric_options():
    request = parse_flags(["--max-id-bound", "0x400000", "--loop-peeling-threshold=12"])
    assert request.options.validator.max_id_bound == 0x400000
    assert request.options.loop_peeling_threshold == 12


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--strip-debgu", "unknown flag --strip-debgu; did you mean --strip-debug?"),
        ("-strip-debug", "did you mean --strip-debug?"),
        ("--target_env=vulkan1.0", "did you mean --target-env?"),
        ("--zzzzzz", "unknown flag --zzzzzz"),
        ("--strip-debug=1", "--strip-debug takes no value"),
        ("--stats=1", "--stats takes no value"),
        ("-o", "-o needs a value"),
        ("-o a -o b", "-o is given twice"),
        ("--target-env=", "--target-env needs a value"),
        ("--target-env=vulkan9", "unknown target environment 'vulkan9'"),
        (DEFAULTS, f"{DEFAULTS} needs a value"),
        ("--max-id-bound=100", "not between 0x3FFFFF and 0xFFFFFFFF"),
        ("--max-id-bound=-1", "not a whole number"),
        ("--loop-peeling-threshold=0", "not above zero"),
    ],
)
def test_usage_errors(arguments, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        parse_arguments(arguments.split())


def test_no_name_has_two_meanings():
    flags = [*all_passes(), *(option for group in OPTIONS.values() for option in group)]
    names = [name for flag in flags for name in (flag.name, *flag.aliases)]
    assert len(names) == len(set(names))


def test_every_flag_of_spirv_opt_is_built():
    listed = re.findall(r"^  (-[-\w]+)", run_tool("spirv-opt", "--help").decode(), re.MULTILINE)
    assert len(listed) > 80
    unlisted = ["--code-sink", "--eliminate-dead-members", "--fix-opextinst-opcodes"]
    unlisted += ["--fix-storage-class", "--inline-entry-points-opaque", "--interpolate-fixup"]
    unlisted += ["--remove-dont-inline"]
    assert [name for name in listed + unlisted if find_flag(name) is None] == []


def test_every_environment_of_spirv_opt_is_known():
    listed = re.search(r"\{(vulkan[^}]*)\}", run_tool("spirv-opt", "--help").decode())[1]
    for name in re.findall(r"[\w.]+", listed):
        assert parse_flags([f"--target-env={name}"]).options.validator.target_env.name == name


CONFIG = f"""\
# It's a comment, with --compact-ids in it
--strip-debug \t--unify-const   # and another
{DEFAULTS} "1:2 3:4" {DEFAULTS}='5:6 7:8'
--target-env
vulkan1.1
C:\\shaders\\a#1.spv -o "my output.spv"
"""


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", " \n\n"])
def test_a_config_file_holds_any_arguments(tmp_path, mark, line_end):
    path = tmp_path / "flags.cfg"
    path.write_bytes((mark + CONFIG.replace("\n", line_end)).encode() + b"# caf\xe9")
    request = parse_arguments(["--freeze-spec-const", f"-Oconfig={path}", "--compact-ids"])
    assert request.flags == [
        "--freeze-spec-const",
        "--strip-debug",
        "--unify-const",
        f"{DEFAULTS}=1:2 3:4",
        f"{DEFAULTS}=5:6 7:8",
        "--target-env=vulkan1.1",
        "--compact-ids",
    ]
    assert (request.inputs, request.output) == (["C:\\shaders\\a#1.spv"], "my output.spv")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"--strip-debug\n\n--strip-debgu\n", "flags.cfg:3: unknown flag --strip-debgu"),
        (b"-Oconfig=flags.cfg", "flags.cfg:1: a -Oconfig file cannot name another"),
        (b'-o "out.spv\n', "flags.cfg:1: a quote is not closed"),
        (b"--target-env", "flags.cfg:1: --target-env needs a value"),
        ("--strip-debug".encode("utf-16"), "UTF-16"),
        (None, "cannot read"),
    ],
)
def test_a_bad_config_file_is_named(tmp_path, content, message):
    if content is not None:
        (tmp_path / "flags.cfg").write_bytes(content)
    with pytest.raises(spvopt.Error, match=message):
        parse_arguments(["-Oconfig", str(tmp_path / "flags.cfg"), "vulkan1.0"])
