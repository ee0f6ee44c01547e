"""Every reduction, in the order in which they are tried: those that remove the most come first."""

from __future__ import annotations

from functools import partial
from typing import Final

from spvopt.passes.levels.steps import DEAD_CODE
from spvopt.reduce import control, declarations, functions, values
from spvopt.reduce.draft import Finder
from spvopt.reduce.optimizer import passes, steps
from spvopt.reduce.size import ONE, ZERO

# One edit can leave much else dead. This finds it in one test, where a search would take many.
SWEEP: Final = passes("remove dead code", "--eliminate-dead-code-aggressive --merge-blocks")
LOCAL_SWEEP: Final = steps("remove dead code", [DEAD_CODE])
_TO_VALUES: Final = "--scalar-replacement --convert-local-access-chains --ssa-rewrite"

FINDERS: Final = [
    passes("strip debug information", "--strip-debug --strip-nonsemantic --flatten-decorations"),
    Finder("remove entry points", functions.remove_entry_points),
    Finder("remove functions", functions.remove_functions),
    Finder("inline functions", functions.inline_single_calls),
    passes("promote private variables", f"--private-to-local {_TO_VALUES}"),
    passes("promote locals", _TO_VALUES),
    Finder("skip constructs", control.skip_constructs, local=True),
    Finder("remove instructions", values.remove_instructions, local=True),
    Finder("take first arms", partial(control.take_one_arm, 0), local=True),
    Finder("take last arms", partial(control.take_one_arm, -1), local=True),
    Finder("remove cases", control.remove_cases, local=True),
    Finder("turn loops into selections", control.loops_to_selections, local=True),
    Finder("return early", control.return_early, local=True),
    passes("remove unreachable blocks", "--cfg-cleanup"),
    Finder("merge blocks", control.merge_blocks, local=True),
    Finder("remove continue constructs", control.remove_continue_constructs, local=True),
    Finder("remove parameters", functions.remove_parameters),
    Finder("remove results", functions.remove_results),
    Finder("enter callees", functions.enter_callees, guesses=True),
    passes("resolve constant branches", "--eliminate-dead-branches"),
    Finder("bypass instructions", partial(values.bypass, 0), local=True),
    Finder("bypass to second operands", partial(values.bypass, 1), local=True),
    Finder("replace instructions by one", values.replace_with_one, local=True),
    Finder("reuse dominating values", values.replace_with_dominating, local=True),
    passes("freeze specialization constants", "--freeze-spec-const --fold-spec-const-op-composite"),
    passes("simplify", "--simplify-instructions"),
    passes("reuse equal values", "--redundancy-elimination"),
    passes("turn ifs into selects", "--if-conversion --merge-blocks"),
    passes("optimize for size", "-Os"),
    Finder("replace operands by zero", partial(values.operands_to_constants, ZERO), local=True),
    Finder("replace operands by one", partial(values.operands_to_constants, ONE), local=True),
    Finder("replace operands by dominating values", values.operands_to_dominating, local=True),
    Finder("remove unused globals", declarations.remove_unused_globals),
    Finder("remove variables", declarations.remove_variables),
    Finder("merge variables", declarations.merge_variables),
    Finder("remove unused members", partial(declarations.remove_unused_members, True)),
    Finder("remove single members", partial(declarations.remove_unused_members, False)),
    Finder("merge integer types", declarations.merge_integer_types, guesses=True),
    passes("merge duplicates", "--remove-duplicates --unify-const"),
    Finder("remove debug information", declarations.remove_debug_information, local=True),
    Finder("remove decorations", declarations.remove_decorations, local=True, guesses=True),
    Finder("remove requirements", declarations.remove_requirements, guesses=True),
]
