"""The header reader: the only package that imports libclang."""
