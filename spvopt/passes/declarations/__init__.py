"""Passes on capabilities, extensions, modes and the memory model."""

from spvopt.passes.entry import MODULE, Argument, Pass


def _adds(text: str) -> bool:
    if text not in ("add", "remove"):
        raise ValueError
    return text == "add"


PASSES: list[Pass] = [
    Pass(
        "--trim-capabilities",
        "Remove the capabilities and extensions that nothing in the module needs.",
        MODULE,
        "declarations.capabilities:trim_capabilities",
    ),
    Pass(
        "--upgrade-memory-model",
        "Move a Logical GLSL450 module to the Vulkan memory model.",
        MODULE,
        "declarations.memory_model:upgrade_memory_model",
    ),
    Pass(
        "--spread-volatile-semantics",
        "Mark as volatile the built-in inputs that can change while an invocation runs.",
        MODULE,
        "declarations.volatile:spread_volatile_semantics",
    ),
    Pass(
        "--modify-maximal-reconvergence",
        "Add the MaximallyReconvergesKHR mode to every entry point, or remove it.",
        MODULE,
        "declarations.reconvergence:modify_maximal_reconvergence",
        argument=Argument("add|remove", _adds),
    ),
    Pass(
        "--amd-ext-to-khr",
        "Replace AMD's shader_ballot, gcn_shader and shader_trinary_minmax by portable code.",
        MODULE,
        "declarations.amd:replace_amd_extensions",
    ),
    Pass(
        "--convert-to-untyped",
        "Turn pointers into explicitly laid out memory into untyped pointers.",
        MODULE,
        "declarations.untyped:convert_to_untyped",
    ),
]
