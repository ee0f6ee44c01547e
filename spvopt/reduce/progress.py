"""What the user sees of a reduction."""

from __future__ import annotations

import shutil
import time
from typing import Final, TextIO

from spvopt.errors import printable
from spvopt.reduce.size import Size

_SECONDS_BETWEEN_LINES: Final = 5


class Progress:
    """A terminal gets one line that changes. A log gets a line every few seconds."""

    def __init__(self, stream: TextIO | None) -> None:
        self.stream = stream
        self.live = stream is not None and stream.isatty()
        self.last = time.monotonic()

    def show(self, size: Size, runs: int, reduction: str) -> None:
        status = f"{size} after {runs:,} test runs" + (f" ({reduction})" if reduction else "")
        if self.live:
            self._write(status[: shutil.get_terminal_size().columns - 1])
        elif time.monotonic() - self.last >= _SECONDS_BETWEEN_LINES:
            self.say(status)

    def say(self, text: str) -> None:
        self.last = time.monotonic()
        self._write(printable(text, "\t\n") + "\n")

    def _write(self, text: str) -> None:
        if self.stream is not None:
            self.stream.write("\r\x1b[K" + text if self.live else text)
            self.stream.flush()
