"""Files of arguments, for -Oconfig."""

from __future__ import annotations

import re
from collections.abc import Iterator

from spvopt.driver.files import read_lines
from spvopt.driver.flags import parse_next
from spvopt.driver.options import CONFIG
from spvopt.driver.request import Request
from spvopt.errors import UsageError
from spvopt.hints import Final

# Unlike a shell's, these words have no escapes, so that a Windows path is one as it stands.
_QUOTED: Final = re.compile(r""""[^"]*"|'[^']*'""")
_WORD: Final = re.compile(
    rf"""(?P<comment>#.*)|(?:[^\s"']|{_QUOTED.pattern})+|(?P<unclosed>["'])"""
)


def parse_config(request: Request, path: str) -> None:
    lines = read_lines(path)
    number = 0

    def scan() -> Iterator[str]:
        nonlocal number
        for line in lines:
            number += 1
            for match in _WORD.finditer(line):
                if match["unclosed"]:
                    raise UsageError("a quote is not closed")
                if not match["comment"]:
                    yield _QUOTED.sub(lambda quoted: quoted[0][1:-1], match[0])

    words = scan()
    try:
        for word in words:
            if word.partition("=")[0] == CONFIG.name:
                raise UsageError(f"a {CONFIG.name} file cannot name another")
            parse_next(request, word, words)
    except UsageError as error:
        raise UsageError(f"{path}:{number}: {error}") from None
