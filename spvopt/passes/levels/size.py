"""-Os."""

from spvopt.passes.calls.policies import may_shrink_inlined
from spvopt.passes.entry import FUNCTION, MODULE, Pipeline, Step
from spvopt.passes.legalize import WARN_UNRESOLVED
from spvopt.passes.levels import steps as s
from spvopt.passes.loops.unroll import ILLEGAL, SHRINKING
from spvopt.rules.numbering import HOIST_ANY

UNROLL: Step = Step("unroll", FUNCTION, "loops.unroll:unroll_loops", (ILLEGAL | SHRINKING,))
INLINE: Step = Step(
    "inline", MODULE, "calls.policies:inline_for_size", should_run=s.INLINE.should_run
)
SIMPLIFY: Step = Step("simplify", FUNCTION, "values.simplify:simplify_fully", (HOIST_ANY,))
DEAD_MEMBERS: Step = Step("dead-members", MODULE, "dead.members:eliminate_dead_members")
TWINS: Step = Step("equal-functions", MODULE, "calls.twins:merge_equal_functions")
IDLE_DECLARATIONS: Step = Step("declarations", MODULE, "dead.declarations:drop_idle_declarations")

TRIM_CAPABILITIES: Step = Step(
    "trim-capabilities",
    MODULE,
    "declarations.capabilities:trim_capabilities",
    should_run=lambda module: len(module.capabilities) + len(module.extensions) > 1,
)

CALLS: Pipeline = Pipeline(INLINE, s.DEAD_FUNCTIONS, s.PARAMETERS, s.AFTER_INLINING)

# For a module that is already tighter than the rewrites would leave it.
ONLY_REMOVE: Pipeline = Pipeline(
    s.UNIFY_CONSTANTS,
    s.NUMBER_VALUES,
    s.DEAD_CODE,
    s.MERGE_BLOCKS,
    s.DEAD_GLOBALS,
    TRIM_CAPABILITIES,
    if_larger=(),
)

IMPROVE: Pipeline = Pipeline(
    s.COMBINE_CHAINS,
    s.WIDEN_LOADS,
    SIMPLIFY,
    s.DEAD_CODE,
    s.improve(
        Pipeline(TWINS, CALLS, should_run=INLINE.should_run),
        UNROLL,
        s.MERGE_BLOCKS,
        s.SELECTS,
        s.SHORTCUTS,
        s.PROPAGATE_ARRAYS,
        s.TO_VALUES,
        s.SPLIT_VALUES,
        s.SHARE_TABLES,
        s.COMBINE_CHAINS,
        s.DEAD_LANES,
        SIMPLIFY,
        s.DEAD_STORES,
        s.DEAD_CODE,
    ),
    s.STRUCTURE,
    s.MERGE_BLOCKS,
    s.SELECTS,
    Pipeline(s.PLACE, then=(SIMPLIFY, s.DEAD_CODE)),  # what leaves two loops can then merge
    s.FINISH,
    DEAD_MEMBERS,
    s.DEAD_GLOBALS,
    Pipeline(IDLE_DECLARATIONS, s.DEAD_GLOBALS, rounds=3),
    TRIM_CAPABILITIES,
)

# No estimate sees all that folds across calls, so where it is cheap this is simply tried.
WITHOUT_CALLS: Pipeline = Pipeline(
    s.INLINE,
    s.DEAD_FUNCTIONS,
    s.AFTER_INLINING,
    IMPROVE,
    should_run=may_shrink_inlined,
    if_larger=(),
)

SHRINK: Pipeline = Pipeline(s.PREPARE, CALLS, IMPROVE, WITHOUT_CALLS, if_larger=(ONLY_REMOVE,))

FOR_SIZE: Pipeline = Pipeline(SHRINK, WARN_UNRESOLVED)
