"""Every flag that is not a pass. The parser, --help, completion and the docs all read this."""

from __future__ import annotations

from collections.abc import Callable

from spvopt.driver.grammar import GRAMMAR_VARIABLE, load_grammar
from spvopt.driver.request import Request
from spvopt.errors import UsageError
from spvopt.hints import Final
from spvopt.passes.entry import whole_number
from spvopt.spec.environments import DEFAULT_MAX_ID_BOUND, Environment

Action = Callable[[Request, str], None]

REPORT_WATCHER: Final = "report:ReportObserver"
# Each value of --format, and how the names of its files end.
FORMAT_SUFFIXES: Final = {
    "binary": ".spv",
    "assembly": ".spvasm",
    "c": ".inc",
    "num": ".inc",
    "header": ".h",
}


class Option:
    """`apply` gets the value, and raises ValueError, with the reason, if that is bad."""

    def __init__(
        self,
        name: str,
        help: str,
        apply: Action,
        form: str = "",
        aliases: tuple[str, ...] = (),
        optional: bool = False,
    ) -> None:
        self.name = name
        self.help = help
        self.apply = apply
        self.form = form  # of its value, as help shows it; a switch has none
        self.aliases = aliases
        self.optional = optional  # whether the value may be left out; it then follows only `=`


def _switch(name: str, help: str, holder: Callable[[Request], object]) -> Option:
    """Sets the attribute that is named after the flag."""
    attribute = name[2:].replace("-", "_")
    return Option(name, help, lambda request, _: setattr(holder(request), attribute, True))


def _for_run(name: str, help: str) -> Option:
    return _switch(name, help, lambda request: request)


def _for_passes(name: str, help: str) -> Option:
    return _switch(name, help, lambda request: request.options)


def _for_validator(name: str, help: str) -> Option:
    return _switch(name, help, lambda request: request.options.validator)


def _watched(name: str, help: str, watcher: str, form: str = "") -> Option:
    """Adds a Watcher to the run. `watcher` is its `file:Class` under spvopt.driver."""
    return Option(name, help, lambda request, text: request.watchers.update({watcher: text}), form)


def _query(name: str, help: str, *aliases: str) -> Option:
    return Option(name, help, lambda request, _: setattr(request, "query", name[2:]), "", aliases)


def _set_output(request: Request, text: str) -> None:
    if request.output is not None:
        raise UsageError(f"-o is given twice: {request.output!r} and {text!r}")
    request.output = text


def _set_format(request: Request, text: str) -> None:
    if text not in FORMAT_SUFFIXES:
        raise ValueError(f"expected {', '.join(FORMAT_SUFFIXES)}")
    request.format = text


def _set_array_name(request: Request, text: str) -> None:
    if not (text.isascii() and text.isidentifier()):
        raise ValueError("not an identifier of C")
    request.array_name = text
    request.format = request.format or "header"


def _read_config(request: Request, text: str) -> None:
    from spvopt.driver.config import parse_config

    parse_config(request, text)


def _choose_entry_point(request: Request, text: str) -> None:
    from spvopt.driver.names import choose_entry_point

    choose_entry_point(request, text)


def _set_report(request: Request, text: str) -> None:
    # Taken for a switch, the flag would swallow the input's name and overwrite that file.
    if text.startswith("-") or text.endswith((".spv", ".spvasm")):
        raise ValueError("name the page to write, such as report.html")
    request.watchers[REPORT_WATCHER] = text


def _add_to_verify(request: Request, line: str) -> None:
    """The watcher's value has a line for each flag."""
    watcher = "verify:Verify"
    request.watchers[watcher] = f"{request.watchers.get(watcher, '')}{line}\n"


def _set_verify(request: Request, text: str) -> None:
    if text not in ("", "required"):
        raise ValueError("the only value is required")
    _add_to_verify(request, text)


def _add_verify_input(request: Request, text: str) -> None:
    if "=" not in text or "\n" in text:
        raise ValueError("expected name=value")
    _add_to_verify(request, text)


def _set_target_env(request: Request, text: str) -> None:
    request.options.validator.target_env = Environment(text)


def _set_max_id_bound(request: Request, text: str) -> None:
    bound = int(text, 16) if text[:2] in ("0x", "0X") else whole_number(text)
    if not DEFAULT_MAX_ID_BOUND <= bound < 1 << 32:
        raise ValueError(f"not between 0x{DEFAULT_MAX_ID_BOUND:X} and 0xFFFFFFFF")
    request.options.validator.max_id_bound = bound


def _set_peeling_threshold(request: Request, text: str) -> None:
    request.options.loop_peeling_threshold = whole_number(text)
    if not request.options.loop_peeling_threshold:
        raise ValueError("not above zero")


def _set_unroll_limit(request: Request, text: str) -> None:
    request.options.unroll_limit = whole_number(text)


# fmt: off
OUTPUT: Final = Option("-o", "Write the result here; - is standard output.", _set_output, "<file>")
CONFIG: Final = Option(
    "-Oconfig", "Read more arguments from a file, as if they stood here.", _read_config, "<file>"
)
GRAMMAR: Final = Option(
    "--grammar",
    "Also accept what a newer spirv.core.grammar.json has, such as the Vulkan SDK's. "
    f"{GRAMMAR_VARIABLE} sets the default.",
    lambda request, text: setattr(request, "grammar", load_grammar(text)), "<file>",
)

OPTIONS: Final = {
    "Input and output": [
        OUTPUT,
        Option("--format",
               "Write a binary, assembly, a list of words as glslc's -mfmt does (c has braces, num "
               "has none), or a C header with an array.",
               _set_format, "|".join(FORMAT_SUFFIXES)),
        Option("-S", "Write assembly.", lambda request, _: _set_format(request, "assembly")),
        Option("--array-name",
               "Name the array of --format=header, which it implies (by default after the file: "
               "blur.comp.h has blur_comp_spv).",
               _set_array_name, "<name>"),
        _for_run("--quiet", "Print no warnings."),
        CONFIG,
        GRAMMAR,
        _for_run("--copy-unsupported",
                 "Write a module that spvopt cannot edit, such as one newer than its grammar, "
                 "through unchanged, with a warning, instead of refusing it."),
        _query("--help", "Show the flags.", "-h"),
        _query("--version", "Show the version, whether it is compiled, and the grammar's version."),
    ],
    "Options for all passes": [
        _for_passes("--preserve-bindings", "Keep every resource that has a binding, even unused."),
        _for_passes("--preserve-interface", "Keep every input and output variable, even unused."),
        _for_passes("--preserve-spec-constants",
                    "Keep every specialization constant, even unused."),
        _for_passes("--keep-interface-names",
                    "Have --strip-debug leave the names that reflection needs: of resources, their "
                    "members, inputs, outputs and specialization constants."),
        Option("--entry-point",
               "Before any pass, drop the other entry points and all that only they need. May "
               "repeat. Where stages share a name, write it as in main@fragment.",
               _choose_entry_point, "<name>"),
        _for_passes("--strict-float",
                    "Allow only floating-point rewrites that keep every bit of the result."),
        _for_passes("--fast-math",
                    "Allow every floating-point rewrite that Vulkan does. --strict-float wins."),
        Option("--unroll-limit",
               "The most instructions that -O may unroll a nest of marked loops into (1000).",
               _set_unroll_limit, "<n>"),
        Option("--loop-peeling-threshold",
               "The most instructions that --loop-peeling may add for one loop (1000).",
               _set_peeling_threshold, "<n>"),
    ],
    "Validation": [
        Option("--target-env",
               "Hold the module to an environment's rules and SPIR-V version, such as vulkan1.3, "
               "spv1.5, opencl2.2 or opengl4.5 (spv1.6).",
               _set_target_env, "<env>"),
        Option("--max-id-bound", "Raise the limit on the id bound (0x3FFFFF).",
               _set_max_id_bound, "<n>"),
        _for_run("--skip-validation", "Do not validate the input."),
        _watched("--validate-after-all",
                 "Validate the module after each pass, and name the pass that breaks it.",
                 "watchers:ValidateAfterAll"),
        Option("--verify",
               "Run the input and the output in an interpreter. If they differ, name the pass "
               "at fault and write nothing. Without a verdict it warns, or fails if required.",
               _set_verify, "required", optional=True),
        Option("--verify-input",
               "Give --verify, which it implies, the value of a specialization constant, a push "
               "constant or a buffer, such as p.rows=64. May be repeated.",
               _add_verify_input, "<name=value>"),
        _for_validator("--relax-block-layout",
                       "Allow the vector offsets of VK_KHR_relaxed_block_layout."),
        _for_validator("--uniform-buffer-standard-layout",
                       "Allow the std430 layout in uniform buffers."),
        _for_validator("--scalar-block-layout", "Allow the layout of VK_EXT_scalar_block_layout."),
        _for_validator("--workgroup-scalar-block-layout",
                       "Allow the scalar layout in Workgroup blocks."),
        _for_validator("--skip-block-layout", "Do not check the layout of blocks."),
        _for_validator("--relax-logical-pointer",
                       "Allow variables that hold pointers, and functions that return them, "
                       "with logical addressing."),
        _for_validator("--relax-struct-store",
                       "Allow a store of one struct type to another of the same layout."),
        _for_validator("--before-hlsl-legalization",
                       "Allow what an HLSL compiler emits before --legalize-hlsl, which implies "
                       "this flag."),
    ],
    "Watching a run": [
        _watched("--stats", "Print the instructions and bytes before and after each pass.",
                 "watchers:Statistics"),
        _watched("--time-report", "Print the time and memory that each pass takes.",
                 "watchers:TimeReport"),
        _watched("--print-all", "Print the assembly before each pass and after the last.",
                 "watchers:PrintAll"),
        Option("--report",
               "Write a page that charts each pass's size and time, and shows its change as a "
               "diff.",
               _set_report, "<file.html>"),
    ],
}
# fmt: on

# Passes that switch an option on.
IMPLIED: Final = {"--legalize-hlsl": "--before-hlsl-legalization", "-Ofast": "--fast-math"}

OPTIONS_BY_NAME: Final = {
    name: option
    for group in OPTIONS.values()
    for option in group
    for name in (option.name, *option.aliases)
}
