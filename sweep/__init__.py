"""Calls every bound member with ordinary mistakes, and counts the crashes. See docs/sweep.md."""
