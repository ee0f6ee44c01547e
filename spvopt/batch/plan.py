"""From sources to jobs. Nothing is written before the whole plan is known to be sound."""

from __future__ import annotations

import hashlib
import os
import re
import stat
from collections import Counter
from collections.abc import Iterator, Sequence
from fnmatch import translate
from functools import cache
from typing import NamedTuple

from spvopt.driver.files import failure, is_same_file, read_file, read_lines
from spvopt.errors import Error


class Item(NamedTuple):
    input: str
    output: str
    overwrites: bool = False  # the two are one file


class Job(NamedTuple):
    """Files with the same content, which is optimized once."""

    items: list[Item]
    size: int
    # For a variant: the module, which is not read from `path`, and flags ahead of the batch's.
    data: bytes = b""
    flags: tuple[str, ...] = ()

    @property
    def path(self) -> str:
        return self.items[0].input


def find_items(
    sources: Sequence[str], out_dir: str | None, patterns: Sequence[str], suffix: str = ""
) -> list[Item]:
    """Each input with its output, which is the input itself if there is no `out_dir`.

    A `suffix` takes the place of .spv or .spvasm in the output's name, or is added to another.
    """
    if out_dir is not None and os.path.lexists(out_dir) and not os.path.isdir(out_dir):
        raise Error(f"{out_dir} is not a folder")
    by_output: dict[str, Item] = {}
    readers: dict[str, Item] = {}
    real_folder = cache(lambda folder: os.path.join(os.path.realpath(folder), ""))

    def real_path(path: str) -> str:
        """Thousands of files share a few folders, which are slow to resolve."""
        folder, name = os.path.split(path)
        if os.path.islink(path):
            return os.path.realpath(path)
        return real_folder(folder) + name

    for source in _without_lists(sources):
        for path, relative in _files_of(source, patterns, out_dir):
            if suffix:
                relative = re.sub(r"(?i)\.spv(asm)?$", "", relative) + suffix
            output = path if out_dir is None else os.path.join(out_dir, relative)
            item = Item(path, output, out_dir is None or is_same_file(path, output))
            real = real_path(path)
            readers[real] = item
            other = by_output.setdefault(real_path(item.output), item)
            if other is not item and real_path(other.input) != real:
                raise Error(f"{other.input} and {path} would both be written to {item.output}")
    for output, item in by_output.items():
        if output in readers and real_path(item.input) != output:
            raise Error(
                f"{item.input} would be written over another input, {readers[output].input}"
            )
    if not by_output:
        raise Error(f"found no {' or '.join(patterns)} in {', '.join(sources)}")
    return list(by_output.values())


def make_jobs(items: Sequence[Item], names_matter: bool = False) -> list[Job]:
    """The largest come first, so that none is left to run alone at the end."""
    sizes = [_size(item.input) for item in items]
    shared = Counter(sizes)
    jobs: dict[tuple[bytes, bool] | Item, Job] = {}
    for item, size in zip(items, sizes, strict=True):
        digest = _digest(item.input) if size and shared[size] > 1 and not names_matter else None
        jobs.setdefault((digest, item.overwrites) if digest else item, Job([], size)).items.append(
            item
        )
    return sorted(jobs.values(), key=lambda job: -job.size)


def _size(path: str) -> int:
    """0 for what is no plain file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return 0
    return status.st_size if stat.S_ISREG(status.st_mode) else 0


def _digest(path: str) -> bytes | None:
    try:
        return hashlib.sha256(read_file(path)).digest()
    except Error:
        return None  # reported when its job runs


def _without_lists(sources: Sequence[str]) -> Iterator[str]:
    for source in sources:
        if not source.startswith("@"):
            yield source
            continue
        for line in map(str.strip, read_lines(source[1:])):
            if line and not line.startswith("#"):
                yield line[1:-1] if len(line) > 2 and line[0] == line[-1] == '"' else line


def _files_of(
    source: str, patterns: Sequence[str], out_dir: str | None
) -> Iterator[tuple[str, str]]:
    """Each file's path, and its place under the output folder."""
    if not os.path.isdir(source):
        yield source, os.path.basename(source.rstrip(os.sep))
        return
    # An output folder inside the source holds the results of an earlier run.
    skipped = out_dir and os.path.realpath(out_dir)
    is_wanted = re.compile("|".join(map(translate, patterns)), re.IGNORECASE).match
    for folder, folders, names in os.walk(source, onerror=_refuse_folder):
        folders[:] = sorted(
            name for name in folders if os.path.realpath(os.path.join(folder, name)) != skipped
        )
        inside = "" if folder == source else os.path.join(os.path.relpath(folder, source), "")
        start = os.path.join(folder, "")
        for name in sorted(filter(is_wanted, names)):
            yield start + name, inside + name


def _refuse_folder(error: OSError) -> None:
    raise failure("read", error.filename, error)
