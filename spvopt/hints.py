"""The names from `typing` that a plain run uses. Importing it would add a tenth to the time."""

__all__ = ["TYPE_CHECKING", "Any", "BinaryIO", "Final", "NoReturn", "TypeAlias", "cast"]
# In a compiled install these stand in for those of `collections.abc`, for the same reason.
__all__ += ["Callable", "Collection", "Iterable", "Iterator", "Mapping", "Sequence"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
    from typing import Any, BinaryIO, Final, NoReturn, TypeAlias, cast
else:

    class _Generic:
        """Serves in a type alias. Any other use of an instance, as by isinstance, is an error."""

        def __getitem__(self, _):
            return object

    Any = BinaryIO = Final = NoReturn = TypeAlias = object
    Callable = Collection = Iterable = Iterator = Mapping = Sequence = _Generic()

    def cast(_, value):
        return value
