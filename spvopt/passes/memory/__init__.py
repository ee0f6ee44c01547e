"""Passes on variables, loads and stores."""

from spvopt.passes.entry import FUNCTION, MODULE, Argument, Pass, whole_number


def _share(text: str) -> float:
    if not text.replace(".", "", 1).isdigit():
        raise ValueError("not a number from 0 up")
    return float(text)


PASSES: list[Pass] = [
    Pass(
        "--private-to-local",
        "Make a Private variable local, where no later call could see its value.",
        MODULE,
        "memory.private:private_to_local",
    ),
    Pass(
        "--scalar-replacement",
        "Split local structs and arrays of at most N members into a variable for each. "
        "0 is no limit.",
        FUNCTION,
        "memory.split:replace_scalars",
        argument=Argument("N", whole_number, default="100"),
    ),
    Pass(
        "--convert-local-access-chains",
        "Turn accesses to parts of a local into extracts and inserts on the whole.",
        FUNCTION,
        "memory.chains:convert_chains",
        settings=(True,),
    ),
    Pass(
        "--eliminate-local-single-block",
        "Within each block, reuse the known values of locals and drop overwritten stores.",
        FUNCTION,
        "values.simplify:forward_within_blocks",
    ),
    Pass(
        "--eliminate-local-single-store",
        "Replace a local that is stored once by the value stored.",
        FUNCTION,
        "memory.promote:promote_stored_once",
    ),
    Pass(
        "--ssa-rewrite",
        "Replace locals that are only loaded and stored whole by values and phis.",
        FUNCTION,
        "memory.promote:promote_locals",
        aliases=("--eliminate-local-multi-store",),
    ),
    Pass(
        "--copy-propagate-arrays",
        "Read from memory that never changes, and not from a local copy of it.",
        FUNCTION,
        "memory.copies:propagate_arrays",
    ),
    Pass(
        "--combine-access-chains",
        "Join an access chain to the one that it starts from.",
        FUNCTION,
        "memory.chains:combine_chains",
    ),
    Pass(
        "--reduce-load-size",
        "Load only the used members of a struct or array, if their share is below THRESHOLD.",
        FUNCTION,
        "memory.loads:reduce_load_size",
        argument=Argument("THRESHOLD", _share, default="0.9"),
    ),
    Pass(
        "--eliminate-common-uniform",
        "Turn repeated loads of read-only memory into one.",
        FUNCTION,
        "values.simplify:merge_uniform_loads",
    ),
]
