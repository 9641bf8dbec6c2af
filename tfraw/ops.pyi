# Lets type checkers follow `from tfraw.ops import X`. At run time the module is made on demand.
from tfraw_bindings.ops import *  # type: ignore[import-not-found, unused-ignore]  # noqa: F403
