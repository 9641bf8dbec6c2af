"""An index of what every header of the wheel declares. `tfraw_ffi.wheel_index` reads it."""

from tfraw_codegen.wheel_index.writer import write_wheel_index

__all__ = ["write_wheel_index"]
