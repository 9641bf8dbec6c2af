"""The process that makes an add-on, so that neither the parser nor a failure touches the one that asked.

It reads the request from standard input, shows progress on standard error, and says on standard output why it failed.
"""

import json
import pickle
import sys
from contextlib import suppress

from tfraw_codegen import files, store
from tfraw_codegen.cli import describe_os_error, unwind_on_termination
from tfraw_codegen.errors import SourceError, UserError
from tfraw_codegen.pipeline import Options, build
from tfraw_codegen.progress import Progress
from tfraw_codegen.request import Request
from tfraw_codegen.target import find_target
from tfraw_codegen.vendored import MissingHeader
from tfraw_ffi.errors import BuildError


def main() -> None:
    request = pickle.load(sys.stdin.buffer)
    unwind_on_termination()
    try:
        _make(request, Progress(indent="  "))
    except (UserError, BuildError, OSError) as error:
        message = describe_os_error(error) if isinstance(error, OSError) else str(error)
        is_curable = isinstance(error, SourceError) and not isinstance(error, MissingHeader)
        json.dump({"message": message, "more_headers_may_help": is_curable}, sys.stdout)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(1)


def _make(request: Request, progress: Progress) -> None:
    """Whoever asks for the same add-on meanwhile waits, and then finds it up to date."""
    files.cache_dir(store.ADDONS)
    home = store.addon_home(request)
    try:
        with files.locked(home):
            report = build(request, find_target(request.tensorflow), Options(out=home), progress)
    finally:
        with suppress(OSError):
            home.rmdir()  # Only if nothing was made.
    if report and report["asked"] and (coverage := report["coverage"])["members"]:
        progress.note(f"{coverage['callable']} of {coverage['members']} public members are callable.")
