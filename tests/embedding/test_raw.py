"""`tfraw.raw`, and objects that cross between it and the wrappers."""

import ctypes

import numpy as np
import pytest

import tfraw
from support import run_script
from tfraw.raw import ffi, lib

FORMS = {
    "address": lambda pointer: int(ffi.cast("uintptr_t", pointer)),
    "cffi": lambda pointer: pointer,
    "ctypes": lambda pointer: ctypes.c_void_p(int(ffi.cast("uintptr_t", pointer))),
}


def test_a_wrapper_goes_to_a_raw_function():
    tensor = tfraw.Tensor(tfraw.DT_FLOAT, tfraw.TensorShape([2, 3]))
    assert int(ffi.cast("uintptr_t", tensor.to_cffi())) == tensor.address()
    assert lib.tfraw_Tensor__dim_size_const__int32(tensor.to_cffi(), 1, ffi.NULL) == 3
    assert lib.tfraw_Tensor__dtype_const(tensor.to_cffi(), ffi.NULL) == lib.TFRAW_DataType_DT_FLOAT == tfraw.DT_FLOAT


def test_errors_and_strings():
    error = ffi.new("tfraw_error**")
    tensor = ffi.gc(lib.tfraw_Tensor__new__int32(7, error), lib.tfraw_Tensor__delete)
    data = ffi.gc(lib.tfraw_Tensor__tensor_data_const(tensor, error), lib.tfraw_string_free)
    assert ffi.unpack(data.data, data.size) == np.int32(7).tobytes() and error[0] == ffi.NULL
    lib.tfraw_Tensor__dim_size_const__int32(tensor, 2, error)
    assert error[0].kind == lib.TFRAW_ERROR_INDEX
    assert ffi.string(error[0].message) == b"index 2 is out of range for size 0"
    lib.tfraw_error_free(error[0])


def test_mistakes_raise():
    with pytest.raises(AttributeError, match="tfraw_nothing"):
        lib.tfraw_nothing  # noqa: B018
    shape = ffi.gc(lib.tfraw_TensorShape__new(ffi.NULL), lib.tfraw_TensorShape__delete)
    with pytest.raises(TypeError, match="tfraw_Tensor"):
        lib.tfraw_Tensor__NumElements_const(shape, ffi.NULL)


def test_every_function_and_constant_is_there(manifest):
    names = {function["symbol"] for function in manifest["functions"] + manifest["runtime"]["functions"]}
    values = {value["c_name"]: value["value"] for enum in manifest["enums"] for value in enum["values"]}
    values = {name: value for name, value in values.items() if -(2**31) <= value < 2**31}  # The rest are macros.
    assert names | values.keys() <= set(dir(lib))
    assert all(ffi.typeof(getattr(lib, name)).kind == "function" for name in names)
    assert {name: getattr(lib, name) for name in values} == values


@pytest.mark.parametrize("owned", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_a_class_wraps_a_raw_object(form, owned):
    """The copy holds a second reference to the buffer, which shows whether it has been deleted."""
    original = tfraw.Tensor(2.5)
    copy = lib.tfraw_Tensor__new__Tensor_cref(original.to_cffi(), ffi.NULL)
    with tfraw.Tensor.from_address(FORMS[form](copy), owned=owned) as wrapper:
        assert wrapper.SharesBufferWith(original) and not original.RefCountIsOne()
    assert original.RefCountIsOne() == owned
    if not owned:
        lib.tfraw_Tensor__delete(copy)
        assert original.RefCountIsOne()


def test_a_cffi_pointer_keeps_its_object_and_raw_needs_no_parser():
    script = """
        import sys, tfraw
        from tfraw.raw import ffi, lib
        pointer = tfraw.Tensor(2.5).to_cffi()
        print(ffi.cast("float*", lib.tfraw_Tensor__data_const(pointer, ffi.NULL))[0], "pycparser" in sys.modules)
    """
    assert run_script(script) == "2.5 False\n"
