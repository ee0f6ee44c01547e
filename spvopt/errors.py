"""What spvopt raises."""


class Error(Exception):
    """A refusal of the input or of the flags. The message says what is wrong, and where."""


class UnsupportedError(Error):
    """No edit of the module is safe: it has what the grammar lacks, or a loop without structure."""


class UsageError(Error):
    """The flags are wrong, whatever the module."""


class InternalError(Exception):
    """spvopt's own fault. It is no Error, so that nothing takes a crash for a refusal."""
