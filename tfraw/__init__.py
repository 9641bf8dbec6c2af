"""TensorFlow's C++ API, called from Python.

C++ names are kept: `tensorflow::Tensor` is `tfraw.Tensor`, and other namespaces are submodules, such as `tfraw.ops`.
These classes come from the build that `tfraw build` made. There are thousands, so they are not listed here:

    help(tfraw.Tensor.Slice)    the C++ signature and comment of one member, or of a class
    dir(tfraw)                  every name
    tfraw api Slice             in a shell: search by part of a name

tfraw adds these for common jobs. Each has its own help().

Run ops
    Kernel                      one op, with no graph
    Function                    a tf.function, with less cost for each call
    ScopeSession                a graph that you built with tfraw.ops
Models and files
    load_saved_model            call, inspect, edit, freeze and save a SavedModel
    replace_op                  change an op throughout a graph
    read_checkpoint, write_checkpoint, read_records, write_records
Look into a running TensorFlow program
    from_tf                     the C++ object behind a tensor, a variable or a graph
    profile, MemoryByOp         which op takes the time, and which the memory
Extend TensorFlow
    register_op, graph_pass     an op, or a rewrite of graphs, in Python
    include, cpp                bind another header, or your own C++
    op, build_op_library        call your op on tf.Tensors, or compile it into a library
Go lower
    Pointer, PointerScope       the base of every wrapper, and JavaCPP's arrays and casts
    raw                         the C functions themselves, through cffi

A failed Status raises StatusError. A build that is missing or out of date raises BuildError.
"""

from typing import TYPE_CHECKING

from tfraw._engine import registry as _registry
from tfraw._engine.function_pointer import FunctionPointer as FunctionPointer
from tfraw.pointers import NULL as NULL
from tfraw.pointers import BooleanPointer as BooleanPointer
from tfraw.pointers import BoolPointer as BoolPointer
from tfraw.pointers import BytePointer as BytePointer
from tfraw.pointers import CharPointer as CharPointer
from tfraw.pointers import CLongPointer as CLongPointer
from tfraw.pointers import DoublePointer as DoublePointer
from tfraw.pointers import FloatPointer as FloatPointer
from tfraw.pointers import IntPointer as IntPointer
from tfraw.pointers import LongPointer as LongPointer
from tfraw.pointers import Pointer as Pointer
from tfraw.pointers import PointerPointer as PointerPointer
from tfraw.pointers import PointerScope as PointerScope
from tfraw.pointers import ShortPointer as ShortPointer
from tfraw.pointers import SizeTPointer as SizeTPointer
from tfraw_ffi.errors import BuildError as BuildError
from tfraw_ffi.errors import StatusError as StatusError
from tfraw_ffi.version import __version__ as __version__

if TYPE_CHECKING:
    from tfraw_bindings import *  # type: ignore[import-not-found, unused-ignore]  # noqa: F403

    from tfraw import raw as raw
    from tfraw.helpers.addons import build_op_library as build_op_library
    from tfraw.helpers.addons import cpp as cpp
    from tfraw.helpers.addons import include as include
    from tfraw.helpers.checkpoints import read_checkpoint as read_checkpoint
    from tfraw.helpers.checkpoints import write_checkpoint as write_checkpoint
    from tfraw.helpers.custom_ops import register_op as register_op
    from tfraw.helpers.graph_passes import graph_pass as graph_pass
    from tfraw.helpers.memory_by_op import MemoryByOp as MemoryByOp
    from tfraw.helpers.op_functions import op as op
    from tfraw.helpers.op_replacement import replace_op as replace_op
    from tfraw.helpers.profiling import profile as profile
    from tfraw.helpers.records import read_records as read_records
    from tfraw.helpers.records import write_records as write_records
    from tfraw.helpers.result_types import Function as Function
    from tfraw.helpers.result_types import Kernel as Kernel
    from tfraw.helpers.saved_model import load_saved_model as load_saved_model
    from tfraw.helpers.scope_session import ScopeSession as ScopeSession
    from tfraw.mixins.live import from_tf as from_tf
else:
    # Hand-written names that are imported on first use, by their modules.
    _LAZY = {
        "Function": "tfraw.helpers.function",
        "Kernel": "tfraw.helpers.kernel",
        "MemoryByOp": "tfraw.helpers.memory_by_op",
        "ScopeSession": "tfraw.helpers.scope_session",
        "build_op_library": "tfraw.helpers.addons",
        "cpp": "tfraw.helpers.addons",
        "from_tf": "tfraw.mixins.live",
        "graph_pass": "tfraw.helpers.graph_passes",
        "include": "tfraw.helpers.addons",
        "load_saved_model": "tfraw.helpers.saved_model",
        "op": "tfraw.helpers.op_functions",
        "profile": "tfraw.helpers.profiling",
        "raw": "tfraw.raw",
        "read_checkpoint": "tfraw.helpers.checkpoints",
        "read_records": "tfraw.helpers.records",
        "register_op": "tfraw.helpers.custom_ops",
        "write_checkpoint": "tfraw.helpers.checkpoints",
        "write_records": "tfraw.helpers.records",
        "replace_op": "tfraw.helpers.op_replacement",
    }
    __getattr__, __dir__ = _registry.attach(globals(), _LAZY)
