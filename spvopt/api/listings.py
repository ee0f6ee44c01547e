"""`spvopt.show`."""

from __future__ import annotations

from spvopt.driver.grammar import chosen_grammar
from spvopt.driver.run import as_binary
from spvopt.listing.loading import listing_of
from spvopt.spec.layout import UsingGrammar


def show(data: bytes) -> str:
    """The module as structured code, close to WGSL. Raises spvopt.Error if it is invalid."""
    with UsingGrammar(chosen_grammar(None)):
        return listing_of(as_binary(bytes(memoryview(data)), ""), "")
