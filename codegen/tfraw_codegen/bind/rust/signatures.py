"""Turns one function of the manifest into a safe Rust function.

What a result views or points to is borrowed for `'a`, the result's lifetime. What a call may change, or free parts of,
is borrowed mutably, so no view of it survives the call.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from tfraw_codegen.bind.manifest import Manifest
from tfraw_codegen.manifest import RESULT, Effect, Function, NamedType, Value

ABI = {"void": "()", "void*": "*mut c_void", "bool": "bool", "char": "u8", "float": "f32", "double": "f64"}
ABI |= {f"{u}int{bits}_t": f"{u or 'i'}{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)} | {"size_t": "usize"}
KEYWORD = re.compile(
    "Self|_|abstract|as|async|await|become|box|break|const|continue|crate|do|dyn|else|enum|extern|false|final|fn|for|"
    "gen|if|impl|in|let|loop|macro|match|mod|move|mut|override|priv|pub|ref|return|self|static|struct|super|trait|"
    "true|try|type|typeof|unsafe|unsized|use|virtual|where|while|yield"
)
OPTION, NULL = "std::option::Option", "std::ptr::null_mut::<std::ffi::c_void>()"


class Unsafe(Exception):
    """Why Rust could not check a call."""


def identifier(name: str) -> str:
    return f"{name}_" if KEYWORD.fullmatch(name) else name


def type_name(entry: NamedType) -> str:
    return identifier(entry.c_name.removeprefix("tfraw_"))


def doc(text: str) -> str:
    """One line of documentation, which rustdoc shows as it is."""
    return "/// `" + " ".join(text.replace("`", "'").split()) + "`"


class Wrapper:
    def __init__(self, function: Function, manifest: Manifest) -> None:
        self.function, self.classes, self.enums = function, manifest.classes, manifest.enums
        self.params = {param.name: param for param in function.params}
        self.outs = [p for p in function.params if p.ownership == "owned" and p.role == "argument"]
        self.outlived: set[str] = set()  # Parameters that must outlive the result.
        self.changed: set[str] = set()
        self.self_contained: set[str] = set()  # Those that must point to nothing borrowed.
        self.viewed: Value | None = None
        self.setup: list[str] = []
        if function.kind in ("destructor", "new_array", "delete_array", "downcast"):
            raise Unsafe("it depends on how the object was made")
        if function.may_crash:
            raise Unsafe("it may crash")
        for effect in function.effects:
            self.note(effect)

    def note(self, effect: Effect) -> None:
        kind, subject = effect.kind, effect.subject
        results = {RESULT, *(out.name for out in self.outs)}
        if kind == "view" and subject == RESULT:
            self.viewed = self.params[effect.other or ""]
            self.outlived.add(effect.other or "")
        elif kind in ("free parts", "move contents"):
            self.changed.add(subject)
        elif kind in ("hold", "inherit") and effect.other in results and subject not in results:
            self.outlived.add(subject)
        elif kind == "inherit" and subject not in ("self", *results):
            self.self_contained.add(subject)
        elif kind != "move":
            raise Unsafe(effect.says.rstrip("."))

    def lines(self, name: str) -> list[str]:
        if self.function.kind == "upcast":
            return list(self.upcasts(name))
        signature, arguments = self.inputs()
        made = [self.output(out, f"c_of_{out.name}", True) for out in self.outs]
        result = self.function.result
        if result.shape not in ("void", "status"):
            made.insert(0, self.output(result, "c_result", result.nullable))
        returns, values = (", ".join(each[part] for each in made) for part in (0, 1))
        returns, values = (text if len(made) == 1 else f"({text})" for text in (returns, values))
        body = [*self.setup, f"let c_result = sys::{self.function.symbol}({', '.join(arguments)});"]
        body += [line for each in made for line in each[2:]]
        if result.shape == "status":
            body.append("sys::tfraw_ConsumeStatus(c_result, std::ptr::addr_of_mut!(c_error).cast());")
        if "error" in self.params or result.shape == "status":
            body = [f"let mut c_error = {NULL};", *body, "runtime::check(c_error)?;"]
            returns, values = f"runtime::Result<{returns}>", f"Ok({values})"
        if result.shape == "void":
            body = [line.removeprefix("let c_result = ") for line in body]
        lifetime = "'a" if self.outlived else "'static"
        return [
            doc(self.function.cpp),
            f"pub fn {name}{'<' + lifetime + '>' if self.outlived else ''}({', '.join(signature)})"
            f" -> {returns.replace('LIFE', lifetime)} {{ unsafe {{",
            *(f"    {line}" for line in (*body, values)),
            "} }",
        ]

    def upcasts(self, name: str) -> Iterator[str]:
        base = type_name(self.classes[self.function.result.cls or ""])
        for suffix, mutable in (("", ""), ("_mut", "mut ")):
            yield f"pub fn {name}{suffix}(&{mutable}self) -> &{mutable}{base} {{"
            yield f"    unsafe {{ &{mutable}*sys::{self.function.symbol}(runtime::address(self)).cast() }}\n}}"

    def inputs(self) -> tuple[list[str], list[str]]:
        """Rust's parameters, and the C function's arguments."""
        counts = [param.count for param in self.params.values() if param.count]
        if len(counts) != len(set(counts)):
            raise Unsafe("several arrays share a length")
        arrays = {param.count: identifier(name) for name, param in self.params.items() if param.count}
        signature, arguments, params = [], [], self.function.params
        for index, param in enumerate(params):
            name = "self" if param.role == "self" else identifier(param.name)
            if param.role == "error" or param in self.outs:
                local = "c_error" if param.role == "error" else f"c_of_{param.name}"
                self.setup += [f"let mut {local} = {NULL};"] * (param.role != "error")
                arguments.append(f"std::ptr::addr_of_mut!({local}).cast()")
            elif param.role == "size":
                arguments.append(f"{identifier(params[index - 1].name)}.len()")
            elif param.name in arrays and param.abi.endswith("_t"):
                arguments.append(f'{arrays[param.name]}.len().try_into().expect("the array is too long")')
            else:
                type_, argument = self.input(param, name)
                signature.append(f"{type_.rpartition(' ')[0]} self" if name == "self" else f"{name}: {type_}")
                arguments.append(argument)
        return signature, arguments

    def is_mutable(self, param: Value) -> bool:
        return not param.is_const or param.name in self.changed

    def input(self, param: Value, name: str) -> tuple[str, str]:
        if param.enum:
            return type_name(self.enums[param.enum]), f"{name}.value"
        if param.abi != "void*":
            return ABI[param.abi], name
        if param.callback or param.role in ("context", "release") or param.ownership == "destroyed":
            raise Unsafe(f"`{name}` is a callback, or is destroyed")
        lifetime = "'a" if param.name in self.outlived else "'_"
        borrow = f"&{lifetime} {'mut ' * self.is_mutable(param)}"
        is_array = param.shape == "text" or param.is_array
        if param.cls and param.c_type.count("*") == 1 and not is_array:
            return self.object(param, name, borrow)
        if param.ownership == "moved" or param.name in self.self_contained:
            raise Unsafe(f"C++ keeps the memory of `{name}`, or what that points to")
        if param.c_type == "const char*" and not is_array:
            return f"{borrow}std::ffi::CStr", f"{name}.as_ptr() as *mut _"
        if not is_array or (param.count and not self.params[param.count].abi.endswith("_t")):
            raise Unsafe(f"the length of `{name}` is unknown")
        return self.array(param, name, borrow)

    def object(self, param: Value, name: str, borrow: str) -> tuple[str, str]:
        cls = type_name(self.classes[param.cls or ""])
        if param.ownership == "moved":
            if name == "self":
                raise Unsafe("it takes over its own object")
            type_, convert = f"runtime::Owned<'static, {cls}>", "{}.into_raw()"
        elif param.name in self.self_contained:
            type_, convert = f"{borrow}runtime::Owned<'static, {cls}>", "runtime::address(&**{})"
        else:
            type_, convert = borrow + cls, "runtime::address({})"
        if param.nullable and name != "self":
            return f"{OPTION}<{type_}>", f"{name}.map_or({NULL}, |it| {convert.format('it')})"
        return type_, convert.format(name)

    def array(self, param: Value, name: str, borrow: str) -> tuple[str, str]:
        target = param.target
        if param.count and param.extent:
            raise Unsafe(f"`{name}` has two lengths")
        length = f"; {param.extent}" if param.extent else ""
        if target in ABI and "*" not in target:
            pointer = "as_mut_ptr" if self.is_mutable(param) else "as_ptr"
            return f"{borrow}[{'u8' if target == 'void' else ABI[target]}{length}]", f"{name}.{pointer}() as *mut _"
        if not (param.is_const and target.endswith("* const")) or param.name in self.outlived:
            raise Unsafe(f"C++ may change or keep the elements of `{name}`")
        if target == "char* const":
            self.setup.append(f"let c_of_{name}: std::vec::Vec<_> = {name}.iter().map(|it| it.as_ptr()).collect();")
            return f"&[&std::ffi::CStr{length}]", f"c_of_{name}.as_ptr() as *mut _"
        if param.cls and target.count("*") == 1:
            return f"&[&{type_name(self.classes[param.cls])}{length}]", f"{name}.as_ptr() as *mut _"
        raise Unsafe(f"`{name}` is an array of raw pointers")

    def output(self, value: Value, local: str, nullable: bool) -> tuple[str, ...]:
        """Its type, its expression, and what takes charge of it before an error can end the function."""
        if value.enum:
            enum = type_name(self.enums[value.enum])
            return enum, f"{enum} {{ value: {local} }}"
        if value.abi != "void*":
            return ABI[value.abi], local
        if value.shape == "string" and value.ownership == "owned":
            type_, optional = "std::vec::Vec<u8>", f"runtime::take_string({local})"
        elif not value.cls or value.shape == "memory" or value.is_array:
            raise Unsafe("it gives raw memory")
        elif value.ownership == "owned":
            if not value.release or value.is_const:
                raise Unsafe("it gives an object that cannot be released, or must not be changed")
            type_ = f"runtime::Owned<LIFE, {type_name(self.classes[value.cls])}>"
            optional = f"runtime::Owned::new({local}, sys::{value.release})"
        else:
            # Only a view of something borrowed mutably is known to be the only one.
            is_mutable = not value.is_const and self.viewed is not None and self.is_mutable(self.viewed)
            cls = type_name(self.classes[value.cls])
            type_ = f"&LIFE {'mut ' * is_mutable}{cls}"
            optional = f"{local}.cast::<{cls}>().{'as_mut' if is_mutable else 'as_ref'}()"
        taken = f"let {local} = {optional};"
        return (f"{OPTION}<{type_}>", local, taken) if nullable else (type_, f'{local}.expect("never null")', taken)
