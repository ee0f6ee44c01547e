"""Writing files that belong together."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping

from spvopt.driver.files import failure, read_file, write_file
from spvopt.errors import Error


def write_together(files: Mapping[str, bytes]) -> None:
    """All of them or none: after a failure or Ctrl-C, each has its old contents or is gone."""
    for folder in dict.fromkeys(map(os.path.dirname, files)):
        try:
            os.makedirs(folder or ".", exist_ok=True)
        except OSError as error:
            raise failure("write", folder, error) from None
    created: list[str] = []
    replaced: dict[str, bytes] = {}
    try:
        for path, data in files.items():
            if os.path.isfile(path):
                replaced[path] = read_file(path)
            elif not os.path.exists(path):
                created.append(os.path.realpath(path))
            write_file(path, data)
    except BaseException:
        for path in created:
            with contextlib.suppress(OSError):
                os.unlink(path)
        for path, data in replaced.items():
            with contextlib.suppress(Error):
                write_file(path, data)
        raise
