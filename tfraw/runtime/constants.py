from tfraw_ffi.constants import BytesConstant, FloatConstant, IntConstant, StrConstant

__all__ = ["BytesConstant", "FloatConstant", "IntConstant", "StrConstant"]
