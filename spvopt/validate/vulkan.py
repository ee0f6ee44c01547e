from spvopt.validate.entry_points import EntryPoint
from spvopt.validate.facts import Facts


def check_for_vulkan(facts: Facts, entries: list[EntryPoint]) -> None:
    pass
