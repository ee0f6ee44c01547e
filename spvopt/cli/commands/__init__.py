"""The subcommands. Each file defines `command`, a click command, and is loaded on first use.

A command raises Error or InternalError and leaves the message and the exit status to the
dispatcher. For any other status than 0 it returns that number.
"""

from spvopt.hints import Final

# The word on the command line, and its file.
COMMANDS: Final = {
    "as": "assemble",
    "dis": "disassemble",
    "val": "val",
    "verify": "verify",
    "batch": "batch",
    "pipeline": "pipeline",
    "variants": "variants",
    "reduce": "reduce",
    "show": "show",
    "diff": "diff",
}
