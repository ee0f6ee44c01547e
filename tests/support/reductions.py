"""Reducing in this process, with a Python function as the test."""

from spvopt.binary.reader import read_stream
from spvopt.reduce.candidates import checked, count_opportunities, edited, strictest_rules
from spvopt.reduce.draft import Limits
from spvopt.reduce.finders import FINDERS
from spvopt.reduce.search import Search
from spvopt.validation.options import ValidatorOptions
from support.modules import TESTS, assembled

SHADER = assembled((TESTS / "reduce" / "shader.spvasm").read_text("utf-8"))


def opcodes(binary):
    return [inst.op for inst in read_stream(binary).instructions]


def limits_for(binary, **options):
    return Limits(strictest_rules(binary, ValidatorOptions()), **options)


def finder_named(name):
    return next(finder for finder in FINDERS if finder.name == name)


def applied(name, binary, chunk=slice(None), **options):
    """The module after a chunk of one finder's opportunities, whether or not it is smaller."""
    candidate = edited(binary, limits_for(binary, **options), finder_named(name), chunk)
    return candidate and candidate.binary


def each_alone(finder, binary):
    limits = limits_for(binary)
    for at in range(count_opportunities(binary, limits, finder)):
        if candidate := edited(binary, limits, finder, slice(at, at + 1)):
            yield candidate.binary


class Reducer:
    def __init__(self, binary, is_interesting, **options):
        self.is_interesting = is_interesting
        self.tested = []
        self.faults = []
        limits = limits_for(binary, **options)
        start = checked(binary, limits.rules)
        search = Search(start, limits, self, lambda *_: None, lambda *f: self.faults.append(f))
        search.run()
        self.result = search.best.binary

    def first_interesting(self, binaries):
        for position, binary in enumerate(binaries):
            self.tested.append(binary)
            if self.is_interesting(binary):
                return position
        return None
