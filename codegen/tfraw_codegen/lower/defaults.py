"""Default arguments that Python can spell. For the others, a shorter overload leaves them to C++."""

from __future__ import annotations

import re
import struct

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Param
from tfraw_codegen.cpp.types import Named
from tfraw_codegen.lower.context import Context
from tfraw_codegen.roles import MAP_ROLES, SPAN_ROLES, STRING_ROLES, VIEW_ROLES
from tfraw_ffi.plans import FLOATS, Default

_INTEGER = re.compile(r"(-?(?:0|[1-9]\d*))([uUlL]*)")
_FLOAT = re.compile(r"(-?\d+\.\d*(?:e-?\d+)?)([fF]?)")
_NAME = re.compile(r"[\w:]+")
_PLAIN_STRING = re.compile(r'"([\w ./:-]*)"')


def python_default(context: Context, param: Param) -> Default | None:
    text = param.default or ""
    if types.is_pointer(param.type) and text in ("nullptr", "NULL", "0"):
        return Default(None)
    is_string = param.type == types.Indirect(types.with_const(types.CHAR), "*")
    type_ = types.referent(param.type)
    role = context.catalog.role(type_)
    if (is_string or role in (*STRING_ROLES, *VIEW_ROLES)) and (match := _PLAIN_STRING.fullmatch(text)):
        return Default(match[1])
    if types.is_pointer(param.type):
        return None
    if role == "optional" and re.fullmatch(r"\{\}|(\w+::)?nullopt", text):
        return Default(None)
    if role in (*SPAN_ROLES, "vector", *MAP_ROLES) and text == "{}":
        return Default(empty="map" if role in MAP_ROLES else "list")
    if isinstance(type_, Named) and type_.is_enum:
        value = dict(context.catalog.api.enums[str(type_)].values).get(text.rpartition("::")[2])
        return None if value is None or param.default_is_variable or not _NAME.fullmatch(text) else Default(value)
    scalar = context.scalar(type_)
    if scalar is None:
        return None
    if scalar.python is bool:
        return Default(text == "true") if text in ("true", "false") else None
    if match := _INTEGER.fullmatch(text):
        wraps_around = text.startswith("-") and "u" in match[2].lower()
        return None if wraps_around or not _fits(int(match[1]), scalar.name) else Default(int(match[1]))
    if scalar.python is not float or not (match := _FLOAT.fullmatch(text)):
        return None
    is_widened = match[2] and scalar.name == "float64"
    return Default(struct.unpack("f", struct.pack("f", float(match[1])))[0] if is_widened else float(match[1]))


def _fits(value: int, number: str) -> bool:
    if number in FLOATS:
        return True
    bits = 8 if number == "char" else int(number.partition("int")[2])
    return 0 <= value < 1 << bits if number.startswith("u") else -(1 << bits - 1) <= value < 1 << bits - 1
