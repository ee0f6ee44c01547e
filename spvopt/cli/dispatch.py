"""Running a subcommand with click."""

from __future__ import annotations

import importlib
from collections.abc import Sequence

import click

from spvopt.cli.commands import COMMANDS
from spvopt.errors import Error, UsageError


def load_command(name: str) -> click.Command:
    command: click.Command = importlib.import_module(
        f"spvopt.cli.commands.{COMMANDS[name]}"
    ).command
    return command


def invoke(name: str, arguments: Sequence[str]) -> int:
    command = load_command(name)
    try:
        with command.make_context(
            f"spvopt {name}", list(arguments), help_option_names=["-h", "--help"]
        ) as context:
            status = command.invoke(context)
    except click.exceptions.Exit as exit:
        return exit.exit_code
    except click.UsageError as error:
        raise UsageError(error.format_message()) from None
    except click.ClickException as error:
        raise Error(error.format_message()) from None
    return status if isinstance(status, int) else 0
