"""The `spvopt` command."""

import gc


def start() -> None:
    """The entry point."""
    gc.disable()  # imports make no garbage, yet would set off many collections
    from spvopt.cli.main import main

    main()
