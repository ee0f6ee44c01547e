"""What spvopt raises."""


class Error(Exception):
    """A refusal of the input or of the flags. The message says what is wrong, and where."""


class UnsupportedError(Error):
    """The module has an opcode, enumerant or instruction set that the grammar lacks."""


class UsageError(Error):
    """The flags are wrong, whatever the module."""


class InternalError(Exception):
    """spvopt's own fault. It is no Error, so that nothing takes a crash for a refusal."""
