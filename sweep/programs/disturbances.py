"""What happens beside a step: a signal in the middle of it, or another thread that reads its objects."""

from __future__ import annotations

import random
import textwrap
from collections.abc import Sequence

# Python runs a signal's handler where a function begins and where a C function has returned. A profiler is told of the
# same moments, so it can send the signal at one that the seed has chosen, and the program can be replayed.
_CTRL_C = """
import contextlib, signal, sys
from tfraw_ffi._native import call_clock

@contextlib.contextmanager
def ctrl_c(moments, calls):
    '''Sends SIGINT so many moments after so many native calls have begun.'''
    start = call_clock()

    def count(frame, event, argument):
        nonlocal moments
        if event in ("call", "c_return") and frame.f_globals.get("__name__", "").startswith("tfraw"):
            moments -= call_clock() - start >= calls
            if moments < 0:
                sys.setprofile(None)
                signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):
        sys.setprofile(count)
        try:
            yield
        finally:
            sys.setprofile(None)
"""
_BESIDE = """
import contextlib, sys, threading

@contextlib.contextmanager
def beside(read):
    '''Another thread reads again and again meanwhile. It may be refused, but must see no garbage.'''
    has_begun, must_end, garbage = threading.Event(), threading.Event(), []

    def loop():
        for _ in range(500):
            try:
                read()
            except AssertionError as error:
                garbage.append(error)
            except Exception:
                pass
            has_begun.set()
            if must_end.is_set():
                break

    sys.setswitchinterval(1e-5)
    (thread := threading.Thread(target=loop)).start()
    has_begun.wait()
    try:
        yield
    finally:
        must_end.set()
        thread.join()
        assert not garbage, garbage[0]
"""
DEFINITIONS = {"ctrl_c": _CTRL_C, "beside": _BESIDE}


class Disturbances:
    """One program in four gets signals, and one in four a second thread."""

    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        self._kind = chance.choice(["", "", "signals", "threads"])

    def around(self, source: str, reads: Sequence[str]) -> str:
        """`reads` are expressions that read the step's objects."""
        chance = self._chance
        if self._kind == "signals" and chance.random() < 0.6:
            manager = f"ctrl_c({int(2 ** chance.uniform(0, 7)) - 1}, {chance.choice([0, 1, 1, 1, 2, 3])})"
        elif self._kind == "threads" and reads and chance.random() < 0.6:
            manager = f"beside(lambda: sound({chance.choice(reads)}))"
        else:
            return source
        return f"with {manager}:\n{textwrap.indent(source, '    ')}"
