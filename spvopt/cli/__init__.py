"""The `spvopt` command."""

import gc

from spvopt.native import use_huge_pages


def start() -> None:
    """The entry point."""
    gc.disable()  # imports make no garbage, yet would set off many collections
    use_huge_pages()
    from spvopt.cli.main import main

    main()
