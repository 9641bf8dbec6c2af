"""The one exception that the command line shows without a traceback."""


class UserError(Exception):
    """A problem with the input or the machine. The message names the cause and the cure."""
