"""Choosing the grammar of a run: --grammar, or else SPVOPT_GRAMMAR."""

from __future__ import annotations

from spvopt.errors import Error, printable
from spvopt.hints import Final
from spvopt.spec.additions import IN_USE, NO_ADDITIONS, Additions
from spvopt.system import variable

GRAMMAR_VARIABLE: Final = "SPVOPT_GRAMMAR"

# The last file's contents, so that a process that serves many runs parses it once.
_LAST: Final[dict[bytes, Additions]] = {}


def load_grammar(source: str) -> Additions:
    """`source` is a path, or the JSON itself: that is how a grammar travels to a worker."""
    from spvopt.driver.files import read_file
    from spvopt.spec.newer_grammar import additions_in

    is_inline = source.startswith('{"')
    data = source.encode(errors="replace") if is_inline else read_file(source)
    if data not in _LAST:
        try:
            additions = additions_in(data)
        except ValueError as reason:
            name = "the text" if is_inline else printable(source)
            raise Error(f"{name} is not a spirv.core.grammar.json: {reason}") from None
        _LAST.clear()
        _LAST[data] = additions
    return _LAST[data]


def chosen_grammar(given: Additions | None) -> Additions:
    """The one that was given, or the one that the enclosing command uses, or the variable's."""
    if given is not None:
        return given
    path = variable(GRAMMAR_VARIABLE)
    if IN_USE.additions is not NO_ADDITIONS or not path:
        return IN_USE.additions
    try:
        return load_grammar(path)
    except Error as error:
        raise Error(f"{GRAMMAR_VARIABLE}: {error}") from None


def grammar_flags(given: Additions | None) -> list[str]:
    """What gives another process, on any machine, the same grammar."""
    additions = chosen_grammar(given)
    return [] if additions is NO_ADDITIONS else [f"--grammar={additions.text}"]
