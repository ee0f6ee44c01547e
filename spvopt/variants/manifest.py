"""The files of a set of variants."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from typing import Final

from spvopt.binary.reader import read_module
from spvopt.driver.options import FORMAT_SUFFIXES
from spvopt.reflection import reflect
from spvopt.text.output import array_name_for, formatted
from spvopt.variants.constants import Variant

FORMAT_VERSION: Final = 1


def files_of(
    source: str, variants: Sequence[Variant], binaries: Sequence[bytes], format: str
) -> dict[str, bytes]:
    """By name: each distinct module, numbered in the order of the variants, then the manifest."""
    stem = re.sub(r"(?i)\.spv(asm)?$", "", os.path.basename(source))
    files: dict[str, bytes] = {}
    facts: dict[bytes, dict[str, object]] = {}
    for number, binary in enumerate(dict.fromkeys(binaries)):
        name = f"{stem}.{number}{FORMAT_SUFFIXES[format or 'binary']}"
        files[name] = binary
        if format not in ("", "binary"):
            text = formatted(binary, format, array_name_for(name))
            files[name] = text.encode(errors="surrogateescape")
        facts[binary] = {"file": name, "bytes": len(binary), **vars(reflect(read_module(binary)))}
    # A line to each variant keeps a large manifest quick to write and to search.
    rows = ",\n".join(
        "    " + json.dumps({"values": variant.values, **facts[binary]}, default=vars)
        for variant, binary in zip(variants, binaries, strict=True)
    )
    files[f"{stem}.variants.json"] = (
        f'{{\n  "format_version": {FORMAT_VERSION},\n'
        f'  "source": {json.dumps(os.path.basename(source))},\n'
        f'  "variants": [\n{rows}\n  ]\n}}\n'
    ).encode()
    return files
