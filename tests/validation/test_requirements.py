"""The table of requirements says what the grammar says."""

from support.grammar_modules import grammar

from spvopt.spec.needs import opcode_needs


def test_each_opcode_is_found_with_its_extensions_or_not_at_all():
    for entry in grammar()["instructions"]:
        restricted = "capabilities" in entry or entry["version"] != "1.0" or "lastVersion" in entry
        needs = opcode_needs(entry["opcode"])
        assert (needs is not None) == restricted, entry["opname"]
        if restricted:
            assert list(needs[1]) == entry.get("extensions", [])
