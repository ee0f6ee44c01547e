"""Carrying out a command line. A plain run stays clear of click, which is slow to import."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Sequence

from spvopt.cli.commands import COMMANDS
from spvopt.cli.files import name_of, overwrites, read_input, refuse_overwriting, say, write_output
from spvopt.driver.flags import parse_arguments
from spvopt.driver.options import REPORT_WATCHER
from spvopt.driver.run import run
from spvopt.errors import Error, InternalError, UsageError
from spvopt.hints import Final, NoReturn
from spvopt.system import calls, variable

COMPLETION_VARIABLE: Final = "_SPVOPT_COMPLETE"
_SIGPIPE: Final = 13


def main() -> NoReturn:
    arguments = sys.argv[1:]
    end_after(lambda: execute(arguments), needs_clean_up=bool(_subcommand(arguments)))


def end_after(action: Callable[[], int], needs_clean_up: bool = False) -> NoReturn:
    """End this process with the status that the action returns, or by that signal if negative."""
    signal = sys.modules["_signal"]  # which `signal` wraps, and is slow to import
    if not needs_clean_up and sys.platform != "win32":
        # Compiled code would not notice Ctrl-C until it was done.
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        status = action()
        if sys.stdout is not None and not status:
            sys.stdout.flush()
    except BrokenPipeError:
        status = -_SIGPIPE
    except KeyboardInterrupt:
        status = -signal.SIGINT
    if status < 0:  # silently, and so that a shell or make sees what happened
        if sys.platform != "win32":
            if signal.getsignal(-status) != signal.SIG_DFL:
                signal.signal(-status, signal.SIG_DFL)
            signal.raise_signal(-status)
        calls._exit(1)
    if not needs_clean_up:
        calls._exit(status)  # freeing the module and the interpreter is slower than a small run
    gc.freeze()  # or the interpreter would collect all that it imported before it ends
    sys.exit(status)


def execute(arguments: Sequence[str]) -> int:
    """Carry out a command line, and return its exit status."""
    command = _subcommand(arguments)
    return reporting_failures(lambda: _dispatch(command, arguments), command)


def reporting_failures(action: Callable[[], int], command: str = "") -> int:
    """The action's exit status, or that of the failure which this has reported."""
    try:
        return action()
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


def _dispatch(command: str, arguments: Sequence[str]) -> int:
    if variable(COMPLETION_VARIABLE) is not None:
        _find_other_packages()
        from spvopt.cli.completion import complete

        return complete(COMPLETION_VARIABLE)
    if command:
        _find_other_packages()
        from spvopt.cli.dispatch import invoke

        return invoke(command, arguments[1:])
    _optimize(arguments)
    return 0


def _optimize(arguments: Sequence[str]) -> None:
    request = parse_arguments(arguments)
    if request.query:
        _find_other_packages()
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
    import os

    meant = [] if os.path.exists(first) else difflib.get_close_matches(first, COMMANDS, n=1)
    hint = f"did you mean `spvopt {meant[0]}`?" if meant else "`spvopt batch` takes several"
    return UsageError(f"more than one input: {first!r} and {second!r}; {hint}")


def _find_other_packages() -> None:
    """The compiled programs start Python without `site`, which a plain run does not need."""
    if "site" not in sys.modules:
        import site

        site.main()
