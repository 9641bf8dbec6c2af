"""The generator and the command line."""
