"""Making pointer arguments whole variables, as logical addressing demands."""

from __future__ import annotations

from spvopt.analysis.calls import callee_of
from spvopt.ir.builder import new_local
from spvopt.ir.core import Function
from spvopt.ir.splice import Splicer
from spvopt.ir.types import pointee_of, storage_of
from spvopt.passes.context import Context
from spvopt.spec.classes import is_access_chain
from spvopt.spec.effects import WRITES
from spvopt.spec.enums import StorageClass
from spvopt.spec.opcodes import Op


def copy_chain_arguments(function: Function, context: Context) -> bool:
    """f(&s.x)  ->  t = s.x; f(&t); s.x = t"""
    splicer = Splicer(context.module)
    for call in function.instructions():
        if call.op != Op.FunctionCall:
            continue
        for at, parameter in enumerate(callee_of(call).parameters, 1):
            chain = call.args[at]
            if (
                not is_access_chain(chain.op)
                or pointee_of(chain.type) is not pointee_of(parameter.type)
                or storage_of(parameter.type) != StorageClass.Function
            ):
                continue
            copy = call.args[at] = new_local(context.module, function, pointee_of(chain.type))
            copy.type = parameter.type
            before = splicer.before(call)
            before.store(copy, before.load(chain))
            if context.effects.memory.effects(chain, WRITES):
                after = splicer.after(call)
                after.store(chain, after.load(copy))
    return splicer.finish()
