"""Errors of the run-time layer."""


class BuildError(RuntimeError):
    """There is no usable build. The message names the cause and the command that cures it."""
