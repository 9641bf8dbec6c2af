"""Generates ctypes bindings from a build's manifest, and from nothing else.

`Bindings(manifest).Tensor__NumElements_const(tensor)` calls `tfraw_Tensor__NumElements_const`. Strings, upcasts,
out-pointers, errors and releases are handled; a callback is passed as a ctypes function.
"""

import ctypes
import enum
import json
import weakref
from pathlib import Path
from typing import Any

Json = dict[str, Any]
SCALARS: dict[str, Any] = {"void": None, "const char*": ctypes.c_char_p, "char": ctypes.c_byte}
SCALARS |= {name: getattr(ctypes, f"c_{name}") for name in ("bool", "float", "double", "size_t")}
SCALARS |= {f"{u}int{bits}_t": getattr(ctypes, f"c_{u}int{bits}") for u in ("", "u") for bits in (8, 16, 32, 64)}


class Error(Exception):
    """What a failed call stored."""


class Object:
    """A C++ object. It keeps alive what it may point to."""

    def __init__(self, class_name: str, address: int, needs: list[Any]) -> None:
        self.class_name, self.address, self.needs = class_name, address, needs
        self.release: Any = None


class Bindings:
    def __init__(self, manifest_path: Path) -> None:
        manifest = json.loads(manifest_path.read_bytes())
        if manifest["format"] != 1:
            raise ValueError(f"{manifest_path} has format {manifest['format']}, and this generator reads format 1")
        self.library = ctypes.CDLL(str(manifest_path.absolute().parent / manifest["library"]))
        self.functions = {f["symbol"]: f for f in manifest["functions"] + manifest["runtime"]["functions"]}
        self.bases = {entry["name"]: entry["bases"] for entry in manifest["classes"]}
        self.scalars = SCALARS | {entry["c_name"]: SCALARS[entry["c_type"]] for entry in manifest["enums"]}
        self.enums: dict[str, Any] = {
            e["name"]: enum.IntEnum(e["name"], {v["name"]: v["value"] for v in e["values"]}) for e in manifest["enums"]
        }
        self.structs: dict[str, Any] = {}
        for struct in manifest["runtime"]["structs"]:
            fields = [
                (f["name"], self.ctype(f) * f["extent"] if "extent" in f else self.ctype(f)) for f in struct["fields"]
            ]
            self.structs[struct["c_name"]] = type(struct["c_name"], (ctypes.Structure,), {"_fields_": fields})

    def ctype(self, value: Json) -> Any:
        return self.scalars.get(value["c_type"], ctypes.c_void_p)

    def raw(self, symbol: str) -> Any:
        function, entry = getattr(self.library, symbol), self.functions[symbol]
        function.restype, function.argtypes = self.ctype(entry["result"]), [self.ctype(p) for p in entry["params"]]
        return function

    def __getattr__(self, name: str) -> Any:
        if f"tfraw_{name}" not in self.functions:
            raise AttributeError(f"the manifest has no function tfraw_{name}")
        return lambda *arguments: self.call(self.functions[f"tfraw_{name}"], list(arguments))

    def call(self, entry: Json, arguments: list[Any]) -> Any:
        """Gives the result, followed by the objects that came back through out-pointers, if any did."""
        pending, values, error = iter(arguments), list[Any](), ctypes.c_void_p()
        outs, kept = [], []
        for param in entry["params"]:
            if param["role"] in ("size", "error"):
                values.append(len(values[-1]) if param["role"] == "size" else ctypes.byref(error))
            elif param["ownership"] == "owned":
                outs.append((param, ctypes.c_void_p()))
                values.append(ctypes.byref(outs[-1][1]))
            else:
                value = next(pending)
                kept += [value] * (param["ownership"] == "kept")
                values.append(self.lower(param, value))
        result = self.raw(entry["symbol"])(*values)
        if error.value:
            failure = self.structs["tfraw_error"].from_address(error.value)
            message = ctypes.string_at(failure.message, failure.size).decode(errors="replace")
            self.raw("tfraw_error_free")(error)
            raise Error(message)
        if entry["params"] and entry["params"][0]["role"] == "self":
            arguments[0].needs += kept
        result = self.lift(entry["result"], result, arguments if entry["result"]["ownership"] == "borrowed" else kept)
        return (result, *(self.lift(param, out.value, kept) for param, out in outs)) if outs else result

    def lower(self, param: Json, value: Any) -> Any:
        if not isinstance(value, Object):
            return value.encode() if isinstance(value, str) else value
        address = self.upcast(value.class_name, value.address, param.get("class"))
        if address is None:
            raise TypeError(f"{param['name']} is a {param['c_type']}, not a {value.class_name}")
        if param["ownership"] in ("moved", "destroyed") and value.release:
            value.release.detach()
            value.address = 0
        return address

    def upcast(self, name: str, address: int, wanted: str | None) -> int | None:
        if name == wanted:
            return address
        casts = (
            self.upcast(b["name"], self.raw(b["upcast"])(address), wanted) for b in self.bases[name] if b["upcast"]
        )
        return next(filter(None, casts), None)

    def lift(self, result: Json, value: Any, needs: list[Any]) -> Any:
        if value is not None and result["c_type"] == "tfraw_string*":
            string = self.structs["tfraw_string"].from_address(value)
            data = ctypes.string_at(string.data, string.size)
            self.raw(result["release"])(value)
            return data
        if value is None or "class" not in result or result.get("kind") == "pointer":
            return value
        made = Object(result["class"], value, list(needs))
        if result.get("release"):  # The finalizer holds `needs`, so that they outlive the object.
            made.release = weakref.finalize(made, lambda end, _: end(value), self.raw(result["release"]), made.needs)
        return made
