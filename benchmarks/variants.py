"""Times `spvopt variants` against a single run for each combination, on the same cores.

python benchmarks/variants.py [MODULE NAME=A,B ...]
"""

import itertools
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import ROOT

ROUNDS = 5
TARGET = 0.5
EXAMPLE = [
    str(ROOT / "examples" / "uber.frag.spv"),
    *(f"{name}=true,false" for name in ("SHADOWS", "SOFT_SHADOWS", "NORMAL_MAP", "FOG")),
    "LIGHTS=1,2,4,8",
    "SHININESS=8,16,32,64",
]


def seconds(command, data=b""):
    started = time.perf_counter()
    subprocess.run(command, input=data, check=True)
    return time.perf_counter() - started


def main():
    module, *varied = sys.argv[1:] or EXAMPLE
    axes = [
        [f"{name}:{value}" for value in values.split(",")]
        for name, _, values in (text.partition("=") for text in varied)
    ]
    combinations = [" ".join(pairs) for pairs in itertools.product(*axes)]
    program, cores = shutil.which("spvopt"), str(os.cpu_count())
    ratios = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as folder:
            words = [
                word
                for number, pairs in enumerate(combinations)
                for word in (
                    f"--specialize={pairs}",
                    "-O",
                    "-o",
                    str(Path(folder, f"{number}.spv")),
                )
            ]
            singly = seconds(
                ["xargs", "-0n4", "-P", cores, program, module], "\0".join(words).encode()
            )
            options = [*(f"--vary={text}" for text in varied), "-j", cores, "--out-dir", folder]
            together = seconds([program, "variants", "-O", "--quiet", module, *options])
        ratios.append(together / singly)
        print(f"{len(combinations)} variants: {together:.2f} s; single runs: {singly:.2f} s")
    ratio = statistics.median(ratios)
    print(f"median ratio {ratio:.2f}, target {TARGET}")
    return int(ratio > TARGET)


if __name__ == "__main__":
    sys.exit(main())
