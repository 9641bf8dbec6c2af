"""Makes Python classes and functions from the call table. The name is private, so that no C++ namespace has it."""
