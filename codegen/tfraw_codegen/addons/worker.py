"""The process that makes an add-on, so that neither the parser nor a failure touches the one that asked.

It reads the job from standard input, shows progress on standard error, and says on standard output why it failed.
"""

import json
import sys
from pathlib import Path

from tfraw_codegen.addons.making import make_addon
from tfraw_codegen.addons.records import request_from
from tfraw_codegen.cli import describe_os_error, unwind_on_termination
from tfraw_codegen.errors import SourceError, UserError
from tfraw_codegen.progress import Progress
from tfraw_codegen.vendored import MissingHeader
from tfraw_ffi.errors import BuildError
from tfraw_ffi.locate import open_build


def main() -> None:
    job = json.load(sys.stdin)
    unwind_on_termination()
    try:
        base = open_build(Path(job["base"]), job["origin"])
        make_addon(request_from(job["request"]), base, Progress(indent="  "))
    except (UserError, BuildError, OSError) as error:
        message = describe_os_error(error) if isinstance(error, OSError) else str(error)
        is_curable = isinstance(error, SourceError) and not isinstance(error, MissingHeader)
        json.dump({"message": message, "more_headers_may_help": is_curable}, sys.stdout)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(1)
