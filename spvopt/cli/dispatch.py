"""Running a subcommand with click."""

from __future__ import annotations

import gc
import importlib
from collections.abc import Sequence

import click

from spvopt.cli.commands import COMMANDS
from spvopt.driver.grammar import chosen_grammar, load_grammar
from spvopt.driver.options import GRAMMAR
from spvopt.errors import Error, UsageError
from spvopt.spec.layout import UsingGrammar


def _note_grammar(context: click.Context, _: click.Parameter, source: str | None) -> None:
    if not context.resilient_parsing:
        context.meta[GRAMMAR.name] = None if source is None else load_grammar(source)


# Every subcommand has it.
_GRAMMAR = click.Option(
    [GRAMMAR.name], metavar="FILE", help=GRAMMAR.help, expose_value=False, callback=_note_grammar
)


def load_command(name: str) -> click.Command:
    command: click.Command = importlib.import_module(
        f"spvopt.cli.commands.{COMMANDS[name]}"
    ).command
    if _GRAMMAR not in command.params:
        command.params.append(_GRAMMAR)
    return command


def invoke(name: str, arguments: Sequence[str]) -> int:
    command = load_command(name)
    gc.enable()  # it was off for the imports, which make no garbage
    try:
        with (
            command.make_context(
                f"spvopt {name}", list(arguments), help_option_names=["-h", "--help"]
            ) as context,
            UsingGrammar(chosen_grammar(context.meta.get(GRAMMAR.name))),
        ):
            status = command.invoke(context)
    except click.exceptions.Exit as exit:
        return exit.exit_code
    except click.UsageError as error:
        raise UsageError(error.format_message()) from None
    except click.ClickException as error:
        raise Error(error.format_message()) from None
    return status if isinstance(status, int) else 0
