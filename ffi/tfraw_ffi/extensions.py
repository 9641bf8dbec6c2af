"""The two compiled modules of the build in use. Neither loads TensorFlow."""

from __future__ import annotations

import functools
import importlib.machinery
import importlib.util
from pathlib import Path
from typing import Any, cast

from tfraw_ffi.lifetime_api import Lifetime
from tfraw_ffi.locate import Build, find_build

NATIVE_SOURCES = Path(__file__).parent / "native"
LIFETIME_MODULE = "_tfraw_lifetime"
CALLS_MODULE = "_tfraw_calls"
RAW_MODULE = "_tfraw_raw"


def file_name(module: str) -> str:
    return f"{module}.abi3.so"


@functools.cache
def current_build() -> Build:
    """The build that this process uses from its first need of one until it ends."""
    return find_build()


@functools.cache
def lifetime() -> Lifetime:
    return cast(Lifetime, _load(LIFETIME_MODULE))


@functools.cache
def calls() -> Any:
    """The cffi API-mode module, with `ffi` and `lib`."""
    return _load(CALLS_MODULE)


def _load(name: str) -> object:
    path = str(current_build().python_dir / file_name(name))
    loader = importlib.machinery.ExtensionFileLoader(name, path)
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, loader, origin=path))
    loader.exec_module(module)
    return module
