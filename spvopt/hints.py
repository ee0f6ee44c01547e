"""The names from `typing` that a plain run uses. Importing it would add a tenth to the time."""

__all__ = ["TYPE_CHECKING", "Any", "BinaryIO", "Final", "NoReturn", "TypeAlias", "cast"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO, Final, NoReturn, TypeAlias, cast
else:
    Any = BinaryIO = Final = NoReturn = TypeAlias = object

    def cast(_, value):
        return value
