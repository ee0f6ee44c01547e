"""Modules to start from, and small changes that mostly leave them readable."""

import struct

import spvopt
from support.modules import ROOT, TESTS, assembled
from support.rule_cases import CASES

FOUND = TESTS / "fuzz" / "found"
HEADER_WORDS = 5


def example_binaries():
    return [path.read_bytes() for path in sorted((ROOT / "examples").glob("*.spv"))]


def seed_binaries():
    texts = [path.read_text("utf-8") for path in sorted((TESTS / "passes").rglob("*.spvasm"))]
    binaries = example_binaries() + [case.binary() for case in CASES]
    for text in texts:
        try:
            binaries.append(assembled(text))
        except spvopt.Error:
            continue
    return binaries


def _rearrange(rows, rng, odd_items):
    """Drop, move or repeat a row, or change one item of it, mostly to one from a nearby row."""
    at = rng.randrange(len(rows))
    near = min(max(at + rng.randint(-8, 8), 0), len(rows) - 1)
    row, other = rows[at], rows[near if rng.random() < 0.6 else rng.randrange(len(rows))]
    choice = rng.random()
    if choice < 0.08:
        del rows[at]
    elif choice < 0.16:
        rows.insert(near, rows.pop(at))
    elif choice < 0.2:
        rows.insert(near, list(row))
    elif choice < 0.25:
        row[-1:] = rng.choice([[], row[-1:] * 2])
    elif row and other:
        position = rng.randrange(len(row))
        twins = [r for r in rows if len(r) == len(row)]
        like = rng.choice(twins)[position]
        row[position] = rng.choice([like, like, rng.choice(other), rng.choice(odd_items)])


def damaged_binary(data, rng):
    words = struct.unpack_from(f"<{len(data) // 4}I", data)
    rows, at = [], HEADER_WORDS
    while at < len(words):
        end = at + max(words[at] >> 16, 1)
        rows.append([words[at] & 0xFFFF, *words[at + 1 : end]])
        at = end
    if not rows:
        return data
    _rearrange(rows, rng, [0, 1, 2, 31, 32, 64, 1 << 31, 0xFFFFFFFF, rng.randrange(256)])
    words = list(words[:HEADER_WORDS])
    for row in filter(None, rows):
        words += [len(row) << 16 | row[0] & 0xFFFF, *row[1:]]
    return struct.pack(f"<{len(words)}I", *words)


def damaged_text(data, rng):
    rows = [line.split() for line in data.split(b"\n")]
    _rearrange(rows, rng, b'0 -1 4294967296 1e999 0x1p+128 -0.0 "" " % !7 = | None'.split())
    return b"\n".join(b" ".join(row) for row in rows)


MUTATORS = {"binary": damaged_binary, "text": damaged_text}
