"""`tfraw bind rust`: writes the crate.

A function whose safety the manifest cannot show has only its declaration in `sys`. signatures.py decides that for each.
"""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tfraw_codegen.bind.manifest import Manifest
from tfraw_codegen.bind.output import LEFT_OUT, write_left_out
from tfraw_codegen.bind.rust.signatures import ABI, Unsafe, Wrapper, doc, identifier, type_name
from tfraw_codegen.emit.rendering import render, write
from tfraw_codegen.manifest import Enum, Function, Signature, Value


def generate(manifest: Manifest, folder: Path) -> str:
    unsafe: dict[Function, str] = {}
    write(folder / "src/lib.rs", _library(manifest, unsafe))
    write(folder / "src/runtime.rs", Path(__file__).with_name("runtime.rs").read_text("utf-8"))
    write(folder / "Cargo.toml", render("rust/Cargo.toml", tensorflow=re.sub(r"[^\w.]", "", manifest.tensorflow)))
    write(folder / "build.rs", render("rust/build.rs", folder=_string(str(manifest.library.parent))))
    members = {function: reason for function, reason in unsafe.items() if function.name}
    write_left_out(folder, "Functions of the C interface that have only their declaration in `sys`.", members.items())
    count = sum(bool(function.name) for function in manifest.functions)
    return f"{count - len(members):,} of {count:,} members have a safe form; {LEFT_OUT} has the rest"


def _library(manifest: Manifest, unsafe: dict[Function, str]) -> str:
    functions = manifest.functions
    externs = {function.symbol: _declaration(function) for function in manifest.runtime.functions}
    members: dict[str | None, list[str]] = {}
    for function, (owner, name) in zip(functions, _method_names(manifest), strict=True):
        externs[function.symbol] = _declaration(function)
        try:
            lines = Wrapper(function, manifest).lines(name)
            members.setdefault(owner, []).extend(lines)
        except Unsafe as reason:
            unsafe[function] = str(reason)
            externs[function.symbol] = f"{doc(f'No safe form: {reason}.')}\n{externs[function.symbol]}"
    values = [value for function in functions for value in (*function.params, function.result)]
    for release in filter(None, (value.release for value in values)):  # It may be of another area.
        externs.setdefault(release, f"pub fn {release}(_: *mut c_void);")
    classes = {value.cls for value in values} | {function.owner for function in functions}
    enums = {value.enum for value in values}
    return render(
        "rust/lib.rs",
        tensorflow=doc(f"TensorFlow {manifest.tensorflow}").removeprefix("/// "),
        structs={struct.c_name: list(map(_field, struct.fields)) for struct in manifest.runtime.structs},
        externs=externs.values(),
        classes=[type_name(cls) for name, cls in manifest.classes.items() if name in classes],
        enums=[(type_name(e), ABI[e.abi], _constants(e)) for name, e in manifest.enums.items() if name in enums],
        members=members,
    )


def _declaration(signature: Function | Signature) -> str:
    params = ", ".join(f"_: {ABI[param.abi]}" for param in signature.params)
    return f"pub fn {signature.symbol}({params}) -> {ABI[signature.result.abi]};"


def _method_names(manifest: Manifest) -> Iterator[tuple[str | None, str]]:
    """The type that each function belongs to, and its name there: with parameter types only if it has overloads."""
    whole = []
    for function in manifest.functions:
        owner = manifest.classes.get(function.owner)
        name = function.symbol.removeprefix(f"{owner.c_name}__" if owner else "tfraw_")
        whole.append((type_name(owner) if owner else None, name, name.partition("__")[0] if owner else name))
    uses = Counter((owner, short) for owner, _, short in whole)
    return ((owner, identifier(short if uses[owner, short] == 1 else name)) for owner, name, short in whole)


def _constants(enum: Enum) -> list[tuple[str, str]]:
    return [(identifier(c.name), json.dumps(bool(c.value) if enum.abi == "bool" else c.value)) for c in enum.values]


def _string(text: str) -> str:
    return '"' + re.sub(r'[^ -~]|["\\]', lambda match: f"\\u{{{ord(match[0]):x}}}", text) + '"'


def _field(field: Value) -> tuple[str, str]:
    return identifier(field.name), f"[{ABI[field.abi]}; {field.extent}]" if field.extent else ABI[field.abi]
