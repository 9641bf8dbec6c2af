"""Has the kernel hold a forked worker to its folder, with no sockets, no other processes, and capped resources."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import functools
import os
import platform
import resource
import signal
import struct
import sys
from pathlib import Path

import tfraw
from tfraw_ffi.locate import find_build

LARGEST_FILE = 16 << 20

_libc = ctypes.CDLL(None, use_errno=True)

# System calls of x86-64.
_CLONE, _PRCTL, _TGKILL, _CLONE3 = 56, 157, 234, 435
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_FORBIDDEN = {
    **{"socket": 41, "socketpair": 53, "io_uring_setup": 425},
    **{"fork": 57, "vfork": 58, "execve": 59, "execveat": 322, "ptrace": 101},
    **{"kill": 62, "tkill": 200, "rt_sigqueueinfo": 129, "rt_tgsigqueueinfo": 297, "pidfd_send_signal": 424},
}
_SET_PDEATHSIG, _SET_SECCOMP, _SET_NO_NEW_PRIVS = 1, 22, 38

_READ_FILE, _READ_FOLDER = 1 << 2, 1 << 3
_RIGHTS_BY_VERSION = {1: (1 << 13) - 1, 2: (1 << 14) - 1, 3: (1 << 15) - 1}  # All that Landlock has, for files.
_SYSTEM = (
    *("/usr", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/localtime", "/dev/urandom"),
    *("/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system"),
)


def problem() -> str | None:
    """Why no worker can be confined here."""
    if platform.machine() != "x86_64":
        return "the sweep's sandbox knows only the system calls of x86-64"
    try:
        _landlock_version()
    except OSError as error:
        return f"the sweep's sandbox needs Landlock, from Linux 5.13 ({error.strerror})"
    return None


@functools.cache
def software() -> list[str]:
    """What a worker may read, since modules and libraries load on first use. Call it before a fork, to save time."""
    build = find_build()
    paths = [sys.prefix, sys.base_prefix, *sys.path, *tfraw.__path__, build.path, build.tensorflow_package]
    return [*(os.path.abspath(str(path)) for path in paths), *_SYSTEM]


def enter(folder: str, memory: int) -> None:
    """Call it just after a fork: it binds this thread and those that it starts. A `memory` of 0 is no cap."""
    _call(_PRCTL, _SET_PDEATHSIG, signal.SIGKILL)
    _call(_PRCTL, _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (LARGEST_FILE, LARGEST_FILE))
    if memory:  # Stacks count, so this also caps the threads. RLIMIT_NPROC would not bind root.
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    _restrict_files(folder)
    _restrict_calls()
    os.chdir(folder)
    os.environ["TMPDIR"] = folder


def _call(number: int, *arguments: int | bytes) -> int:
    passed = (ctypes.c_long(value) if isinstance(value, int) else value for value in (number, *arguments))
    result: int = _libc.syscall(*passed)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _landlock_version() -> int:
    return _call(_CREATE_RULESET, 0, 0, 1)


def _restrict_files(folder: str) -> None:
    everything = _RIGHTS_BY_VERSION[min(_landlock_version(), 3)]
    ruleset = _call(_CREATE_RULESET, struct.pack("Q", everything), 8, 0)

    def allow(path: str, rights: int) -> None:
        descriptor = os.open(path, os.O_PATH)
        _call(_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0)
        os.close(descriptor)

    allow(folder, everything)
    for path in software():
        with contextlib.suppress(FileNotFoundError):
            allow(path, _READ_FILE | _READ_FOLDER if Path(path).is_dir() else _READ_FILE)
    _call(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _restrict_calls() -> None:
    """A seccomp filter. An instruction is its code, the steps to skip if true and if false, and a number."""
    load, if_equal, if_any_bit, give = 0x20, 0x15, 0x45, 0x06
    number, architecture, first_argument = ((load, 0, 0, offset) for offset in (0, 4, 16))
    x86_64, clone_thread = 0xC000003E, 0x10000
    allow = give, 0, 0, 0x7FFF0000
    refuse, unknown = ((give, 0, 0, 0x50000 | code) for code in (errno.EPERM, errno.ENOSYS))

    program = [architecture, (if_equal, 1, 0, x86_64), refuse, number]
    for call in _FORBIDDEN.values():
        program += [(if_equal, 0, 1, call), refuse]
    program += [(if_equal, 0, 1, _CLONE3), unknown]  # A filter cannot read its flags. glibc falls back to clone.
    program += [(if_equal, 0, 4, _CLONE), first_argument, (if_any_bit, 0, 1, clone_thread), allow, refuse]
    program += [(if_equal, 0, 4, _TGKILL), first_argument, (if_equal, 0, 1, os.getpid()), allow, refuse]  # For abort().
    program += [allow]

    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *instruction) for instruction in program))
    _call(_PRCTL, _SET_SECCOMP, 2, struct.pack("HP", len(program), ctypes.addressof(code)))
