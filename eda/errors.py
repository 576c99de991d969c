"""The errors that are not the input's fault."""


class ToolError(RuntimeError):
    """An outside tool is missing or failed. The message is one line, and names any log."""


class CheckFailed(RuntimeError):
    """A check ran and found a fault, such as RTL that differs from the model."""
