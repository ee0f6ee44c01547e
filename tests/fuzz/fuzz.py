"""Fuzz the binary reader or the assembler, followed by the validator and -O. Needs atheris.

    python tests/fuzz/fuzz.py binary|text [libFuzzer's flags, such as -max_total_time=600]

The seeds are the project's examples and test cases. An input that raises anything but spvopt.Error
is saved in tests/fuzz/found, one for each place that raised, and the run goes on. The suite
replays that folder.
"""

import hashlib
import importlib
import pkgutil
import random
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parent.parent))

with atheris.instrument_imports(include=["spvopt"]):
    import spvopt

    # Much is imported on first use, which would be too late to be instrumented.
    for found in pkgutil.walk_packages(spvopt.__path__, "spvopt."):
        if found.name.split(".")[1] not in ("__main__", "batch", "cli", "listing", "reduce"):
            importlib.import_module(found.name)

from support.damage import FOUND, MUTATORS, seed_binaries

LONGEST_SEED = 6000
places = set()


def optimize(data):
    try:
        spvopt.optimize(data, ["-O"])
    except spvopt.Error:
        pass
    except Exception as fault:
        frame = traceback.extract_tb((fault.__cause__ or fault).__traceback__)[-1]
        place = (frame.filename, frame.lineno, str(fault).split()[0])
        if place not in places:
            places.add(place)
            path = FOUND / hashlib.sha256(data).hexdigest()[:12]
            path.write_bytes(data)
            print(f"FOUND {path}: {fault}", file=sys.stderr)


def main(form, *flags):
    def mutate(data, longest, seed):
        rng = random.Random(seed)
        if rng.random() < 0.2:
            return atheris.Mutate(data, longest)
        return MUTATORS[form](data, rng)[:longest]

    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seed_binaries()):
            if len(seed) <= LONGEST_SEED:
                if form == "text":
                    seed = spvopt.disassemble(seed, indent=False).encode(errors="surrogateescape")
                Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup([sys.argv[0], corpus, *flags], optimize, custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
