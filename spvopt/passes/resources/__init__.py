"""Passes on descriptors and the stage interface."""

from spvopt.passes.entry import MODULE, Argument, Pass, whole_number

PACKING_RULES = (
    "std140", "std140EnhancedLayout", "std430", "std430EnhancedLayout", "hlslCbuffer",
    "hlslCbufferPackOffset", "scalar", "scalarEnhancedLayout",
)  # fmt: skip


def _number(text: str) -> int:
    number = int(text, 16) if text[:2] in ("0x", "0X") else whole_number(text)
    if number >> 32:
        raise ValueError(f"{text} does not fit in 32 bits")
    return number


def _pair(text: str) -> tuple[int, int]:
    first, colon, second = text.partition(":")
    if not colon:
        raise ValueError(f"no colon in {text!r}")
    return _number(first), _number(second)


def _pairs(text: str) -> list[tuple[int, int]]:
    if not text.split():
        raise ValueError("no pair")
    return [_pair(word) for word in text.split()]


def _name_and_rule(text: str) -> tuple[str, str]:
    name, _, rule = text.rpartition(":")
    if not name:
        raise ValueError("no name")
    if rule not in PACKING_RULES:
        raise ValueError(f"the rules are {', '.join(PACKING_RULES)}")
    return name, rule


PASSES: list[Pass] = [
    Pass(
        "--descriptor-scalar-replacement",
        "Give each element of an array or struct of resources its own variable and binding.",
        MODULE,
        "resources.scalar:replace_descriptors",
        (True, True),
    ),
    Pass(
        "--descriptor-array-scalar-replacement",
        "Like --descriptor-scalar-replacement, for arrays only.",
        MODULE,
        "resources.scalar:replace_descriptors",
        (True, False),
    ),
    Pass(
        "--descriptor-composite-scalar-replacement",
        "Like --descriptor-scalar-replacement, for structs only.",
        MODULE,
        "resources.scalar:replace_descriptors",
        (False, True),
    ),
    Pass(
        "--replace-desc-array-access-using-var-index",
        "Turn a variable index into an array of resources into a switch over constant ones.",
        MODULE,
        "resources.indexing:switch_on_descriptor_indexes",
    ),
    Pass(
        "--convert-to-sampled-image",
        "Turn the images at these bindings, with their samplers, into combined image samplers.",
        MODULE,
        "resources.combine:convert_to_sampled_images",
        argument=Argument('"SET:BINDING ..."', _pairs),
    ),
    Pass(
        "--split-combined-image-sampler",
        "Replace each combined image sampler with an image and a sampler at the same binding.",
        MODULE,
        "resources.separate:split_combined_image_samplers",
    ),
    Pass(
        "--resolve-binding-conflicts",
        "Move bindings up until no entry point uses two resources at one. Samplers give way.",
        MODULE,
        "resources.bindings:resolve_binding_conflicts",
    ),
    Pass(
        "--switch-descriptorset",
        "Move the resources of one descriptor set to another.",
        MODULE,
        "resources.bindings:switch_descriptor_set",
        argument=Argument("FROM:TO", _pair),
    ),
    Pass(
        "--struct-packing",
        f"Assign the offsets of the named struct by a rule: {', '.join(PACKING_RULES)}.",
        MODULE,
        "resources.packing:pack_struct",
        argument=Argument("NAME:RULE", _name_and_rule),
    ),
    Pass(
        "--eliminate-dead-input-components",
        "Drop the unused elements at the end of a vertex shader's input arrays.",
        MODULE,
        "resources.inputs:shorten_inputs",
    ),
]
