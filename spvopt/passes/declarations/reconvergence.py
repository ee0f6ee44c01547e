"""SPV_KHR_maximal_reconvergence."""

from __future__ import annotations

from spvopt.analysis.calls import entry_function
from spvopt.hints import Final
from spvopt.ir.core import NOTHING, Instruction
from spvopt.ir.extensions import remove_extension
from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.spec.enums import Capability, ExecutionMode
from spvopt.spec.opcodes import Op

_EXTENSION: Final = "SPV_KHR_maximal_reconvergence"
_MODE: Final = (ExecutionMode.MaximallyReconvergesKHR,)


def modify_maximal_reconvergence(module: Module, context: Context, add: bool) -> bool:
    """With `add`, and the reverse without:

    OpEntryPoint GLCompute %main "main"    =>    OpExtension "SPV_KHR_maximal_reconvergence"
                                                 OpEntryPoint GLCompute %main "main"
                                                 OpExecutionMode %main MaximallyReconvergesKHR
    """
    modes = [mode for mode in module.execution_modes if mode.literals == _MODE]
    if not add:
        for mode in modes:
            mode.remove()
        return remove_extension(module, _EXTENSION) or bool(modes)
    marked = {mode.args[0] for mode in modes}
    functions = dict.fromkeys(entry_function(entry) for entry in module.entry_points)
    unmarked = [function for function in functions if function not in marked]
    for function in unmarked:
        module.execution_modes.append(Instruction(Op.ExecutionMode, NOTHING, [function], _MODE))
        module.add_capability(Capability.Shader)
        module.add_extension(_EXTENSION)
    return bool(unmarked)
