"""The release number."""

__version__ = "0.3.0"

# Raise this whenever code generated before a change cannot run on the packages after it.
RUNTIME_CONTRACT = 7
