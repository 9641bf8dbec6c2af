"""Bindings for other languages. They read a build's manifest, and nothing else of it."""
