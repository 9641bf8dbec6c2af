"""Seeded random programs over a pool of live objects. See docs/sweep.md."""
