"""One module, from bytes to bytes."""

from __future__ import annotations

import gc

from spvopt.binary.reader import HEADER_WORDS, is_binary, module_of, read_stream, words_of
from spvopt.binary.writer import write_stream
from spvopt.driver.grammar import chosen_grammar
from spvopt.driver.manager import Manager
from spvopt.driver.request import Request
from spvopt.errors import Error, InternalError, UnsupportedError
from spvopt.hints import TYPE_CHECKING
from spvopt.passes.context import Context
from spvopt.passes.finish import write_module
from spvopt.spec.additions import IN_USE
from spvopt.spec.environments import VERSION_1_6
from spvopt.spec.layout import UsingGrammar
from spvopt.system import variable

if TYPE_CHECKING:
    from spvopt.driver.observer import Watcher


class Result:
    def __init__(self, output: bytes, warnings: list[str]) -> None:
        self.output = output
        self.warnings = warnings
        self.is_text = False


def run(
    request: Request, data: bytes, name: str = "", destination: str = "", overwrites: bool = False
) -> Result:
    """Optimize a module in any form. Refusals start with `name`, if there is one.

    `destination` is the path that the result is for; if it `overwrites` the input, the result has
    the input's form.
    """
    with UsingGrammar(chosen_grammar(request.grammar)):
        return _run_any_form(request, data, name, destination, overwrites)


def _run_any_form(
    request: Request, data: bytes, name: str, destination: str, overwrites: bool
) -> Result:
    collecting = gc.isenabled()
    gc.disable()  # a module is one large cycle, which the collector would walk again and again
    try:
        binary = as_binary(data, name, request.options.validator.target_env.newest_version)
        try:
            if request.format in ("", "binary") and (binary is data or not overwrites):
                return _run(request, binary, name)
            replaced = data if overwrites else None
            return _run_for_text(request, binary, name, destination or name, replaced)
        except Error as error:
            raise type(error)(f"{name}: {error}" if name else str(error)) from None
    except (Error, InternalError, OSError, MemoryError):
        raise
    except Exception as fault:
        raise InternalError(f"{type(fault).__name__}: {fault}") from fault
    finally:
        if collecting:
            gc.enable()


def as_binary(data: bytes, name: str, default_version: int = VERSION_1_6) -> bytes:
    if is_binary(data):
        return data
    from spvopt.text.input import to_binary

    return to_binary(data, name or "<input>", default_version)


def _run_for_text(
    request: Request, binary: bytes, name: str, path: str, replaced: bytes | None
) -> Result:
    from spvopt.text.output import array_name_for, formatted, formatter_like

    like_input = None if replaced is None else formatter_like(replaced, request.format)
    result = _run(request, binary, name)
    if like_input is None:
        text = formatted(result.output, request.format, request.array_name or array_name_for(path))
    else:
        text = like_input(result.output)
    result.output, result.is_text = text.encode(errors="surrogateescape"), True
    return result


def _run(request: Request, binary: bytes, name: str) -> Result:
    try:
        return _transform(request, binary, name)
    except UnsupportedError as error:
        if instruction_count(binary) is None:
            raise Error(
                f"{error}; its word counts do not add up, so the module is damaged"
            ) from None
        if request.format == "assembly":
            raise
        if not request.copy_unsupported:
            raise UnsupportedError(f"{error}; --copy-unsupported writes it unchanged") from None
        return Result(binary, [f"copied unchanged: {error}"])
    except Error:
        raise
    except Exception:
        _blame_input(request, binary)
        raise


def _transform(request: Request, binary: bytes, name: str) -> Result:
    rules = request.options.validator
    stream = read_stream(binary)
    if request.steps and IN_USE.numbers:
        from spvopt.binary.stand_ins import require_editable

        require_editable(stream)
    module = module_of(stream, binary)
    if not request.skip_validation:
        from spvopt.validation.validator import validate

        validate(stream, module, rules, for_passes=bool(request.steps))
    context = Context(module, request.options, name)
    wanted = request.watchers.copy()
    if variable("SPVOPT_CHECK_IR") == "1":
        wanted["checker:Checker"] = ""
    watchers = [_watcher_class(kind)(context, binary, value) for kind, value in wanted.items()]
    if Manager(context, watchers, binary=binary).run(request.steps):
        output = write_module(module, rules.max_id_bound)
    else:
        # The stream still has the markers and the order that the module does not keep.
        output = write_stream(stream, rules.max_id_bound)
    for watcher in watchers:
        watcher.finish(output)
    return Result(output, context.warnings)


def instruction_count(binary: bytes) -> int | None:
    """By the word counts alone, which need no grammar. None if they do not add up."""
    words, at, count = words_of(binary), HEADER_WORDS, 0
    while at < len(words) and words[at] >> 16:
        at += words[at] >> 16
        count += 1
    return count if at == len(words) else None


def _watcher_class(reference: str) -> type[Watcher]:
    path, _, name = f"spvopt.driver.{reference}".partition(":")
    found: type[Watcher] = getattr(__import__(path, fromlist=[name]), name)
    return found


def _blame_input(request: Request, binary: bytes) -> None:
    """Passes assume a valid module, so a fault on an invalid one is not theirs."""
    from spvopt.validation.validator import validate_binary

    try:
        validate_binary(binary, request.options.validator.made_strict())
    except Error as error:
        raise Error(f"the input is invalid, and could not be optimized: {error}") from None
