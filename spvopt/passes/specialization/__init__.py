"""Passes on specialization constants."""

from spvopt.passes.entry import MODULE, Argument, Pass


def _values_by_key(text: str) -> dict[int | str, str]:
    """A key that is a number is a SpecId; any other is a name."""
    values: dict[int | str, str] = {}
    for pair in text.split():
        name, _, value = pair.rpartition(":")
        if not name or not value:
            raise ValueError(f"{pair!r} is not a pair")
        key = spec_id_or_name(name)
        if key in values:
            raise ValueError(f"{name} is given twice")
        values[key] = value
    if not values:
        raise ValueError("no pairs")
    return values


def spec_id_or_name(text: str) -> int | str:
    if text[0] not in "0123456789":
        return text
    from spvopt.text.numbers import WORD

    return WORD.parse(text)[0]


def _values_by_id(text: str) -> dict[int | str, str]:
    values = _values_by_key(text)
    for key in values:
        if isinstance(key, str):
            raise ValueError(f"{key!r} is not a SpecId")
    return values


PASSES: list[Pass] = [
    Pass(
        "--set-spec-const-default-value",
        "Set the defaults of specialization constants. An id that the module lacks is skipped.",
        MODULE,
        "specialization.values:set_defaults",
        argument=Argument('"ID:VALUE ..."', _values_by_id),
    ),
    Pass(
        "--freeze-spec-const",
        "Turn every specialization constant into a constant with its default value.",
        MODULE,
        "specialization.values:freeze_all",
    ),
    Pass(
        "--specialize",
        "Turn the given specialization constants, by id or by name, into constants with these "
        "values. The others stay specializable.",
        MODULE,
        "specialization.values:specialize",
        argument=Argument('"ID_OR_NAME:VALUE ..."', _values_by_key),
    ),
    Pass(
        "--fold-spec-const-op-composite",
        "Compute the specialization operations and composites whose operands are all known.",
        MODULE,
        "specialization.fold:fold_spec_constants",
    ),
]
