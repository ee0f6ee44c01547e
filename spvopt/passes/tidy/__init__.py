"""Passes that strip or tidy a module and leave its code alone."""

from spvopt.passes.entry import MODULE, Argument, Pass


def _old_and_new(text: str) -> tuple[str, str]:
    old, _, new = text.rpartition(":")
    if not old or not new:
        raise ValueError("not two names")
    return old, new


PASSES: list[Pass] = [
    Pass(
        "--flatten-decorations",
        "Replace decoration groups by a decoration for each of their targets.",
        MODULE,
        "tidy.groups:flatten_decorations",
        should_run=lambda module: bool(module.groups),
    ),
    Pass(
        "--strip-debug",
        "Remove names, source text, lines and the instructions of the debug information sets.",
        MODULE,
        "tidy.strip:strip_debug",
    ),
    Pass(
        "--strip-nonsemantic",
        "Remove NonSemantic instructions and HLSL's reflection decorations.",
        MODULE,
        "tidy.strip:strip_non_semantic",
        aliases=("--strip-reflect",),
    ),
    Pass(
        "--rename-entry-point",
        "Rename an entry point: in every stage that has the name, or in one, as with "
        "main@fragment:shade.",
        MODULE,
        "tidy.entry_points:rename_entry_point",
        argument=Argument("<old>:<new>", _old_and_new),
    ),
    Pass(
        "--unify-const",
        "Merge constants that are defined alike.",
        MODULE,
        "tidy.constants:unify_constants",
        settings=(False,),
    ),
    Pass(
        "--remove-duplicates",
        "Merge repeated capabilities, extensions, imports, types and decorations.",
        MODULE,
        "tidy.duplicates:remove_duplicates",
    ),
    Pass(
        "--compact-ids",
        "Number the ids from 1, without gaps.",
        MODULE,
        "tidy.ids:compact_ids",
    ),
    Pass(
        "--canonicalize-ids",
        "Number the ids by what they define, so that modules compress better together.",
        MODULE,
        "tidy.canonical:canonicalize_ids",
    ),
]
