"""A forked process that calls members until it runs out or dies. What it is doing stands in shared memory."""

from __future__ import annotations

import contextlib
import ctypes
import itertools
import mmap
import signal
import warnings
from collections.abc import Sequence

from sweep import recipes
from sweep.cases import Case, cases_of
from sweep.catalog import Catalog, Member
from sweep.values import Values, has_receiver, invoke
from tfraw_ffi.failures import is_from_native

SECONDS_PER_CALL = 3
MEMORY_CAP = 1 << 30


class Progress(ctypes.Structure):
    _fields_ = (
        ("member", ctypes.c_int),
        ("case", ctypes.c_int),
        ("is_calling", ctypes.c_bool),  # Or else it is making the arguments.
        ("calls", ctypes.c_long),
        ("exceptions", ctypes.c_long),
        ("description", ctypes.c_char * 2000),
        ("producer", ctypes.c_char * 500),
    )


class Job:
    def __init__(self, catalog: Catalog, members: Sequence[Member], seed: int) -> None:
        self.catalog = catalog
        self.members = members
        self.seed = seed
        self.avoided: set[str] = set()
        self.progress = Progress.from_buffer(mmap.mmap(-1, ctypes.sizeof(Progress)))
        self.reached = mmap.mmap(-1, len(members) + 1)  # A flag for each member.

    def work(self, first_member: int, first_case: int) -> None:
        warnings.simplefilter("ignore")
        progress = self.progress
        values = Values(self.catalog, self.avoided, lambda path: setattr(progress, "producer", path.encode()))
        for index in range(first_member, len(self.members)):
            cases = enumerate(cases_of(self.members[index], values, self.seed))
            for number, case in itertools.islice(cases, first_case if index == first_member else 0, None):
                progress.member, progress.case, progress.is_calling, progress.producer = index, number, False, b""
                progress.description = case.describe().encode()
                signal.alarm(SECONDS_PER_CALL)
                self._try(case, values)
                recipes.forget_shared()

    def _try(self, case: Case, values: Values) -> None:
        """The arguments and the result are released in here too, so a destructor's crash counts."""
        with contextlib.suppress(Exception):  # An argument could not be made.
            arguments = case.arguments(values)
            self.progress.is_calling = True
            self.progress.calls += 1
            try:
                invoke(case.overload, has_receiver(case.overload), arguments)
                has_reached = True
            except Exception as error:
                self.progress.exceptions += 1
                has_reached = is_from_native(error)
            self.reached[self.progress.member] |= has_reached
