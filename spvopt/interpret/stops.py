"""Why a run ends early."""

from spvopt.errors import Error


class CannotRunError(Error):
    """The module uses something that the interpreter lacks."""


class UnsuitableInputsError(Error):
    """These inputs lead nowhere, though others might."""


class UndefinedBehaviourError(UnsuitableInputsError):
    """The module did something after which SPIR-V promises nothing."""


class StepLimitError(UnsuitableInputsError):
    """The run did not end in time."""


class EndlessWaitError(StepLimitError):
    """A loop changes nothing, and ends only if another invocation writes."""
