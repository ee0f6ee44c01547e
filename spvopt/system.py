"""What a plain run needs of `os`. Importing that would add a twentieth to the time."""

from __future__ import annotations

import sys

__all__ = ["beside", "calls", "dirname", "modes", "variable"]

if sys.platform == "win32":
    import os as calls
    import stat as modes
else:  # the built-in modules that those two wrap
    import _stat as modes
    import posix as calls


def variable(name: str) -> str | None:
    """From the environment."""
    if sys.platform != "win32" and "os" not in sys.modules:  # then nothing has changed it
        if name.encode() not in calls.environ:
            return None
    import os

    return os.environ.get(name)


def dirname(path: str) -> str:
    """The build has mypyc's runtime call this, for the folder of a package."""
    return beside(path, "")[:-1]


def beside(path: str, name: str) -> str:
    """The path of another file in the same folder."""
    separators = "/\\:" if sys.platform == "win32" else "/"
    return path[: max(map(path.rfind, separators)) + 1] + name
