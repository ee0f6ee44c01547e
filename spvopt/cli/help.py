"""--help, --version and the reference page, all from the tables of flags."""

from __future__ import annotations

from typing import Final

import click

import spvopt
from spvopt.cli.commands import COMMANDS
from spvopt.cli.dispatch import load_command
from spvopt.driver.flags import needs_value
from spvopt.driver.options import OPTIONS, OUTPUT, Option
from spvopt.ir import core
from spvopt.passes.entry import Pass
from spvopt.passes.registry import TOPICS, passes_of
from spvopt.spec.opcodes import GRAMMAR_VERSION

_SUMMARY: Final = """\
Optimize a SPIR-V module, with spirv-opt's flags. Passes run in the order given, and may repeat. \
The input is a binary, a hex list or assembly; without one, or with -, it is standard input.

A value follows = or a space; an optional one, in brackets, follows = only."""


def flags_by_topic() -> dict[str, list[Option | Pass]]:
    topics: dict[str, list[Option | Pass]] = {}
    first, *others = OPTIONS
    topics[first] = [*OPTIONS[first]]
    topics.update({heading: [*passes_of(topic)] for topic, heading in TOPICS.items()})
    topics.update({heading: [*OPTIONS[heading]] for heading in others})
    return topics


def spellings(flag: Option | Pass) -> list[str]:
    """The flag with the form of its value, then its aliases."""
    form = flag.form if isinstance(flag, Option) else flag.argument.form if flag.argument else ""
    if form:
        form = f" {form}" if flag is OUTPUT else f"={form}" if needs_value(flag) else f"[={form}]"
    return [flag.name + form, *flag.aliases]


def help_text() -> str:
    page = click.HelpFormatter(max_width=100)
    page.write_usage("spvopt", "[FLAGS] [INPUT] -o OUTPUT")
    page.write_usage("spvopt", "COMMAND [ARGUMENTS]", prefix="       ")
    page.write_paragraph()
    page.write_text(_SUMMARY)
    with page.section("Commands, each with a --help of its own"):
        page.write_dl([(name, load_command(name).get_short_help_str(80)) for name in COMMANDS])
    for heading, flags in flags_by_topic().items():
        with page.section(heading):
            page.write_dl([(", ".join(spellings(flag)), flag.help) for flag in flags], col_max=28)
    return page.getvalue()


def version_text() -> str:
    build = "interpreted" if core.__file__.endswith(".py") else "compiled"
    return f"spvopt {spvopt.__version__} ({build}), SPIR-V grammar {GRAMMAR_VERSION}\n"


def reference_page() -> str:
    """The text of docs/flags.md."""
    lines = [
        "# Flags",
        "",
        "<!-- Generated: python -m spvopt.cli.help > docs/flags.md -->",
        "",
        "Passes run in the order given; options hold for the whole run, wherever they stand.",
        "[The command line](command-line.md) has the rules for values, files and exit statuses.",
    ]
    for heading, flags in flags_by_topic().items():
        lines += ["", f"## {heading}", "", "| Flag | What it does |", "|---|---|"]
        for flag in flags:
            names = ", ".join(f"`{spelling}`" for spelling in spellings(flag))
            cells = (names, " ".join(flag.help.split()).replace("<", "&lt;"))
            lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference_page())
