"""What the generator raises for the command line to show without a traceback."""


class UserError(Exception):
    """A problem with the input or the machine. The message names the cause and the cure."""


class SourceError(UserError):
    """C++ that does not parse or compile, which more headers before it might cure."""
