"""The `tfraw` command."""

import errno
import importlib
import os
import signal
import sys
import threading
from collections.abc import Sequence

from tfraw_codegen.commands.parser import make_parser
from tfraw_codegen.errors import UserError
from tfraw_ffi.errors import BuildError

_SIGNALLED = 128
_REPEAT_SECONDS = 0.01


def main(argv: Sequence[str] | None = None) -> int:
    parser = make_parser()
    args = parser.parse_args(argv)
    if not args.command:
        parser.print_help(sys.stderr)
        return 2
    unwind_on_termination()
    try:
        status: int = importlib.import_module(f"tfraw_codegen.commands.{args.command}").run(args) or 0
        sys.stdout.flush()
    except (UserError, BuildError) as error:
        return _fail(str(error))
    except BrokenPipeError:  # The reader, such as `head`, has seen enough. Python flushes again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _SIGNALLED + signal.SIGPIPE
    except OSError as error:
        return _fail(describe_os_error(error))
    except KeyboardInterrupt:
        print("tfraw: interrupted", file=sys.stderr)
        return _SIGNALLED + signal.SIGINT
    return status


def unwind_on_termination() -> None:
    """So that compilers are stopped and half-made files removed, as after Ctrl-C."""
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, lambda received, _frame: sys.exit(_SIGNALLED + received))
        sys.unraisablehook = _repeat_dropped_signal


def _repeat_dropped_signal(dropped: "sys.UnraisableHookArgs") -> None:
    """Python drops what a handler raises inside a finalizer or a callback, and libclang runs many of those."""
    error = dropped.exc_value
    if isinstance(error, KeyboardInterrupt):
        number: int = signal.SIGINT
    elif isinstance(error, SystemExit) and isinstance(error.code, int) and error.code > _SIGNALLED:
        number = error.code - _SIGNALLED
    else:
        sys.__unraisablehook__(dropped)
        return
    threading.Timer(_REPEAT_SECONDS, os.kill, (os.getpid(), number)).start()


def describe_os_error(error: OSError) -> str:
    text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"{text}. Free some space (see `tfraw clean`) and retry."
    return text


def _fail(message: str) -> int:
    print(f"tfraw: error: {message}", file=sys.stderr)
    return 1
