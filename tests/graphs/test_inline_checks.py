"""A failed CHECK in inline code, which no rule names, is an error of the call."""

import ast
import os

import pytest

import tfraw_shim
from support import run_script
from tfraw_codegen.emit.shim import include_lines
from tfraw_codegen.surface import CHECKS_HEADER, SHIM_HEADERS
from tfraw_codegen.target import find_target
from tfraw_codegen.toolchain import Piece, ShimBuilder, Unit, find_compiler

pytestmark = pytest.mark.builds

PASSES = ""
STATEMENTS = {
    'CHECK(two == 3) << "by " << two << std::endl': "Check failed: two == 3 by 2",
    "CHECK_LT(two, 1)": "(2 vs. 1)",
    "QCHECK(two == 4)": "Check failed: two == 4",
    "CHECK_NOTNULL(two ? nullptr : &two)": "!= nullptr",
    'LOG(FATAL) << "no way"': "no way (statements.cc:",
    'TF_CHECK_OK(tensorflow::Status(absl::StatusCode::kInternal, "spoilt"))': "spoilt",
    '*absl::StatusOr<int>(absl::InternalError("no value"))': "no value",
    'absl::StatusOr<int>(absl::InternalError("none either")).value()': "none either",
    "pair.flat<int>()": "holds float, not int32",
    "pair.matrix<float>()": "must have the rank 2",
    "pair.scalar<float>()": "exactly one element",
    "pair.Slice(1, 2).flat<float>()": "not aligned",
    "pair.shaped<float, 1>({3})": "(3 vs. 2)",
    "CHECK_EQ(*CHECK_NOTNULL(&two), pair.vec<float>().size())": PASSES,
    'LOG(INFO) << "harmless"': PASSES,
}
THUNK = """
TFRAW_API void tfraw_statement{number}(int two, tfraw_error** out) try {{
  tensorflow::Tensor pair(tensorflow::DT_FLOAT, {{two}});
  {statement};
}} catch (...) {{
  tfraw::report(out);
}}
"""


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    folder, target = tmp_path_factory.mktemp("checks"), find_target()
    pieces = [
        Piece(f"tfraw_statement{number}", THUNK.format(number=number, statement=statement))
        for number, statement in enumerate(STATEMENTS)
    ]
    prelude = include_lines([CHECKS_HEADER, "tensorflow/core/framework/tensor.h", *SHIM_HEADERS])
    folders = [*target.include_dirs, tfraw_shim.INCLUDE]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TFRAW_CACHE", os.fspath(folder / "cache"))  # This prelude would push out the real one.
        with ShimBuilder(find_compiler(target.flags), target.flags, folders, target.libraries[:1], prelude) as builder:
            unit = Unit("statements", "", tuple(pieces))
            assert builder.build([unit], tfraw_shim.BUILD_SOURCES, folder) == {}
    script = f"""
        import ctypes

        class Error(ctypes.Structure):
            _fields_ = [("kind", ctypes.c_int32), ("code", ctypes.c_int32), ("message", ctypes.c_char_p)]

        shim = ctypes.CDLL({str(folder / "lib/libtfraw.so")!r})
        errors = [ctypes.POINTER(Error)() for _ in range({len(STATEMENTS)})]
        for number, error in enumerate(errors):
            shim[f"tfraw_statement{{number}}"](2, ctypes.byref(error))
        print([error[0].message.decode() if error else "" for error in errors])
    """
    return dict(zip(STATEMENTS, ast.literal_eval(run_script(script)), strict=True))


@pytest.mark.parametrize(("statement", "expected"), STATEMENTS.items())
def test_statement(messages, statement, expected):
    assert expected in messages[statement]
    assert bool(expected) == bool(messages[statement])
