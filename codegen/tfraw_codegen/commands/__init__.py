"""One module for each command, with a function `run`. Only that of the command which was given is imported."""
