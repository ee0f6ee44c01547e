"""What to say about a flag that spvopt does not have."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from typing import Final

from spvopt.driver.options import OPTIONS_BY_NAME
from spvopt.errors import UsageError
from spvopt.passes.registry import all_passes

SPIRV_OPT_PASSES: Final = """
    --amd-ext-to-khr --canonicalize-ids --ccp --cfg-cleanup --code-sink --combine-access-chains
    --compact-ids --convert-local-access-chains --convert-relaxed-to-half
    --convert-to-sampled-image --copy-propagate-arrays --descriptor-array-scalar-replacement
    --descriptor-composite-scalar-replacement --descriptor-scalar-replacement
    --eliminate-dead-branches --eliminate-dead-code-aggressive --eliminate-dead-const
    --eliminate-dead-functions --eliminate-dead-input-components --eliminate-dead-inserts
    --eliminate-dead-members --eliminate-dead-variables --eliminate-insert-extract
    --eliminate-local-multi-store --eliminate-local-single-block --eliminate-local-single-store
    --fix-func-call-param --fix-opextinst-opcodes --fix-storage-class --flatten-decorations
    --fold-spec-const-op-composite --freeze-spec-const --graphics-robust-access --if-conversion
    --inline-entry-points-exhaustive --inline-entry-points-opaque --interpolate-fixup
    --legalize-hlsl --legalize-multidim-array --local-redundancy-elimination --loop-fission
    --loop-fusion --loop-invariant-code-motion --loop-peeling --loop-unroll
    --loop-unroll-partial --loop-unswitch --merge-blocks --merge-return
    --modify-maximal-reconvergence --private-to-local --reduce-load-size
    --redundancy-elimination --relax-float-ops --remove-dont-inline --remove-duplicates
    --remove-unused-interface-variables --replace-desc-array-access-using-var-index
    --replace-invalid-opcode --resolve-binding-conflicts --scalar-replacement
    --set-spec-const-default-value --simplify-instructions --split-combined-image-sampler
    --spread-volatile-semantics --ssa-rewrite --strength-reduction --strip-debug
    --strip-nonsemantic --strip-reflect --struct-packing --switch-descriptorset
    --trim-capabilities --unify-const --upgrade-memory-model --vector-dce --workaround-1209
    --wrap-opkill -O -Os
"""


def flag_names() -> list[str]:
    passes = [name for entry in all_passes() for name in (entry.name, *entry.aliases)]
    return [*OPTIONS_BY_NAME, *passes]


def unknown_flag(name: str, others: Sequence[str] = ()) -> UsageError:
    """`others` are the flags that the command has besides the optimizer's."""
    if name in SPIRV_OPT_PASSES.split():
        return UsageError(f"{name} is a flag of spirv-opt that spvopt does not have yet")
    # Dashes are the same in every flag, and would make any two look alike.
    by_stem = {flag.lstrip("-").lower(): flag for flag in reversed([*others, *flag_names()])}
    stem = name.lstrip("-").lower()
    nearest = difflib.get_close_matches(stem, by_stem, n=1)
    nearest = nearest or [known for known in by_stem if len(stem) > 3 and stem in known]
    hint = f"; did you mean {by_stem[nearest[0]]}?" if nearest else ""
    return UsageError(f"unknown flag {name}{hint}")
