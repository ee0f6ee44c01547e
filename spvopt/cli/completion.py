"""Shell completion, in click's protocol for bash, zsh and fish."""

from __future__ import annotations

import os

import click
from click.shell_completion import CompletionItem, shell_complete

from spvopt.cli.commands import COMMANDS
from spvopt.cli.dispatch import load_command
from spvopt.cli.help import flags_by_topic
from spvopt.cli.optimizer_flags import WithOptimizerFlags
from spvopt.spec.environments import ENVIRONMENTS


def complete(variable: str) -> int:
    return shell_complete(_Root("spvopt"), {}, "spvopt", variable, os.environ[variable])


class _Root(click.Command):
    """Keeps the words as they are: an optimizer's command line is not click's to parse."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.args = args
        return args

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        words = [word for word in ctx.args if word != "="]
        if words[-1:] == ["--target-env"]:
            known = dict.fromkeys(ENVIRONMENTS, "")
        elif incomplete.startswith("-"):
            known = _flags(words[0] if words else "")
        elif not words and not any(name.startswith(incomplete) for name in os.listdir()):
            known = {name: load_command(name).get_short_help_str() for name in COMMANDS}
        else:
            known = {}
        found = [
            CompletionItem(word, help=help.partition(". ")[0] or None)
            for word, help in known.items()
            if word.startswith(incomplete)
        ]
        return found or [CompletionItem(incomplete, type="file")]


def _flags(first_word: str) -> dict[str, str]:
    known: dict[str, str] = {}
    if first_word in COMMANDS:
        for parameter in load_command(first_word).params:
            if isinstance(parameter, click.Option):
                known |= dict.fromkeys(parameter.opts, parameter.help or "")
    if first_word not in COMMANDS or isinstance(load_command(first_word), WithOptimizerFlags):
        known |= {flag.name: flag.help for flags in flags_by_topic().values() for flag in flags}
    return known
