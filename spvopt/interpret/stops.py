"""Why a run ends early."""

from spvopt.errors import Error
from spvopt.ir.core import Instruction


class CannotRunError(Error):
    """The module uses something that the interpreter lacks."""


class UnsuitableInputsError(Error):
    """These inputs lead nowhere, though others might."""


class UndefinedBehaviourError(UnsuitableInputsError):
    """The module did something after which SPIR-V promises nothing."""


class StepLimitError(UnsuitableInputsError):
    """The run did not end in time."""


class EndlessLoopError(StepLimitError):
    """A loop is certain never to end."""


class EndlessWaitError(EndlessLoopError):
    """A loop changes nothing, and ends only if another invocation writes."""


class BadLengthError(UnsuitableInputsError):
    """Specialization constants give an array a length that it cannot have."""

    def __init__(self, length: Instruction) -> None:
        super().__init__("an array has no valid length")
        self.length = length
