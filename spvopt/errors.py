"""What spvopt raises, and how its messages show names."""


def printable(text: str, keep: str = "") -> str:
    """With control characters, but for those in `keep`, escaped: a terminal would obey them."""
    if text.isprintable():
        return text
    return "".join(
        each if each.isprintable() or each in keep else repr(each)[1:-1] for each in text
    )


class Error(Exception):
    """A refusal of the input or of the flags. The message says what is wrong, and where."""

    def __str__(self) -> str:
        return printable(super().__str__(), "\n")


class UnsupportedError(Error):
    """No edit of the module is safe: it has what the grammar lacks, or a loop without structure."""


class UsageError(Error):
    """The flags are wrong, whatever the module."""


class InternalError(Exception):
    """spvopt's own fault. It is no Error, so that nothing takes a crash for a refusal."""
