"""Carrying out a command line. A plain run stays clear of click, which is slow to import."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence

from spvopt.cli import packages  # noqa: F401
from spvopt.cli.commands import COMMANDS
from spvopt.cli.files import name_of, overwrites, read_input, refuse_overwriting, say, write_output
from spvopt.driver.flags import parse_arguments
from spvopt.driver.options import REPORT_WATCHER
from spvopt.driver.run import run
from spvopt.errors import Error, InternalError, UsageError
from spvopt.hints import Final, NoReturn

COMPLETION_VARIABLE: Final = "_SPVOPT_COMPLETE"


def main() -> NoReturn:
    arguments = sys.argv[1:]
    plain = not _subcommand(arguments)
    if not plain:
        gc.enable()
    try:
        status = execute(arguments)
        if sys.stdout is not None and not status:
            sys.stdout.flush()
    except BrokenPipeError:
        _die_of("SIGPIPE")
    except KeyboardInterrupt:
        _die_of("SIGINT")
    if plain:
        os._exit(status)  # freeing the module and the interpreter is slower than a small run
    gc.freeze()  # or the interpreter would collect all that it imported before it ends
    sys.exit(status)


def execute(arguments: Sequence[str]) -> int:
    """Carry out a command line, and return its exit status."""
    command = _subcommand(arguments)
    try:
        if COMPLETION_VARIABLE in os.environ:
            from spvopt.cli.completion import complete

            return complete(COMPLETION_VARIABLE)
        if command:
            from spvopt.cli.dispatch import invoke

            return invoke(command, arguments[1:])
        _optimize(arguments)
        return 0
    except UsageError as error:
        say("error", f"{error}\nTry 'spvopt {command + ' ' if command else ''}--help'.")
    except Error as error:
        say("error", error)
    except BrokenPipeError:
        raise
    except OSError as error:
        say("error", error)
    except MemoryError:
        say("error", "out of memory")
    except Exception as fault:
        if sys.flags.dev_mode:
            raise
        detail = fault if isinstance(fault, InternalError) else f"{type(fault).__name__}: {fault}"
        say("internal error", f"{detail}\nThis is spvopt's own fault: please report it.")
    return 2 if command in ("verify", "diff") else 1  # there, 1 means a difference


def _subcommand(arguments: Sequence[str]) -> str:
    return arguments[0] if arguments and arguments[0] in COMMANDS else ""


def _optimize(arguments: Sequence[str]) -> None:
    request = parse_arguments(arguments)
    if request.query:
        from spvopt.cli.help import help_text, version_text

        write_output("-", help_text() if request.query == "help" else version_text())
        return
    if len(request.inputs) > 1:
        raise _too_many_inputs(*request.inputs[:2])
    if request.output is None:
        raise UsageError("no output: give -o FILE, or -o - for standard output")
    path = request.inputs[0] if request.inputs else "-"
    output = request.output
    report_page = request.watchers.get(REPORT_WATCHER)
    if report_page is not None:
        refuse_overwriting(path, report_page)
    destination = "" if output == "-" else output
    result = run(request, read_input(path), name_of(path), destination, overwrites(path, output))
    for message in [] if request.quiet else result.warnings:
        say("warning", f"{name_of(path)}: {message}")
    data = result.output
    write_output(output, data.decode(errors="surrogateescape") if result.is_text else data)


def _too_many_inputs(first: str, second: str) -> UsageError:
    import difflib

    meant = [] if os.path.exists(first) else difflib.get_close_matches(first, COMMANDS, n=1)
    hint = f"did you mean `spvopt {meant[0]}`?" if meant else "`spvopt batch` takes several"
    return UsageError(f"more than one input: {first!r} and {second!r}; {hint}")


def _die_of(name: str) -> NoReturn:
    """End silently by the signal itself, so that a shell or make sees what happened."""
    import signal

    if os.name == "posix":
        signal.signal(signal.Signals[name], signal.SIG_DFL)
        signal.raise_signal(signal.Signals[name])
    os._exit(1)
