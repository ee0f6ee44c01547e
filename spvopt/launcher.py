"""The entry points of the programs, as scripts and as the target of those in client/."""

import gc
import sys

from spvopt.cli import start


def glslc() -> None:
    gc.disable()
    from spvopt.cli.main import end_after
    from spvopt.glslc.wrapper import execute

    end_after(lambda: execute(sys.argv[1:]))


def main() -> None:
    """`spvopt-python PROGRAM ARGUMENTS`: what a program in client/ becomes to run Python."""
    program = sys.argv[1] if sys.argv[1:] else ""
    del sys.argv[0]
    if program in ("spvopt", "spvoptc"):
        start()
    elif program == "spvopt-glslc":
        glslc()
    elif program == "worker":
        from spvopt.resident.worker import serve

        serve()
    else:
        sys.exit("spvopt-python is a part of spvopt, spvoptc and spvopt-glslc: run one of those")
