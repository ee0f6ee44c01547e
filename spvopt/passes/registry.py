"""Every pass flag. The parser, --help, completion and the reference page all read this."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.passes.entry import Pass, Step, load

# Folders of spvopt.passes, with their headings. A lookup loads only as many as it needs.
TOPICS: Final = {
    "levels": "Optimization levels",
    "tidy": "Stripping and tidying",
    "specialization": "Specialization constants",
    "calls": "Calls",
    "memory": "Memory",
    "values": "Values",
    "dead": "Dead code",
    "control": "Control flow",
    "loops": "Loops",
    "legalize": "Legalization",
    "resources": "Resources",
    "declarations": "Capabilities and models",
    "precision": "Precision",
    "safety": "Safety and drivers",
}


def passes_of(topic: str) -> list[Pass]:
    passes: list[Pass] = load(f"{topic}:PASSES")
    return passes


def all_passes() -> list[Pass]:
    return [entry for topic in TOPICS for entry in passes_of(topic)]


def find_pass(flag: str) -> Pass | None:
    for topic in TOPICS:
        for entry in passes_of(topic):
            if flag == entry.name or flag in entry.aliases:
                return entry
    return None


def is_level(step: Step) -> bool:
    """Whether it is -O or the like, which may run twice without harm."""
    return step.name.startswith("-O")
