"""C++ types as trees, with every typedef resolved. `str(type)` is valid C++."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, TypeVar


@dataclass(frozen=True, slots=True)
class Builtin:
    name: str
    const: bool = False

    def __str__(self) -> str:
        return _const(self) + self.name


@dataclass(frozen=True, slots=True)
class Named:
    """A class or an enum. The name is qualified, without inline namespaces."""

    name: str
    args: tuple[Type, ...] = ()
    is_enum: bool = False
    const: bool = False
    tag: str = ""  # "struct", "union" or "enum", if a function or a variable hides its plain name.

    def __str__(self) -> str:
        if self.tag:
            return f"{_const(self)}tfraw::type<{self.tag} {self.name}>"
        return _const(self) + self.name + (f"<{', '.join(map(str, self.args))}>" if self.args else "")


@dataclass(frozen=True, slots=True)
class Indirect:
    """A pointer or a reference. `owned` says that ownership travels with a raw pointer."""

    target: Type
    sigil: Literal["*", "&", "&&"]
    owned: bool = False
    const: bool = False

    def __str__(self) -> str:
        if isinstance(self.target, Signature | Array):
            return f"tfraw::type<{self.target}>{self.sigil}"
        return f"{self.target}{self.sigil}{' const' if self.const else ''}"


@dataclass(frozen=True, slots=True)
class Array:
    element: Type
    size: int | None
    const: bool = False

    def __str__(self) -> str:
        return str(self.innermost) + "".join(f"[{size or ''}]" for size in self.sizes)

    @property
    def innermost(self) -> Type:
        return self.element.innermost if isinstance(self.element, Array) else self.element

    @property
    def sizes(self) -> tuple[int | None, ...]:
        return (self.size, *(self.element.sizes if isinstance(self.element, Array) else ()))

    @property
    def length(self) -> int | None:
        """Over all dimensions."""
        return math.prod(size or 0 for size in self.sizes) or None


@dataclass(frozen=True, slots=True)
class Signature:
    result: Type
    params: tuple[Type, ...]
    const: bool = False

    def __str__(self) -> str:
        return f"{self.result}({', '.join(map(str, self.params))})"


@dataclass(frozen=True, slots=True)
class TemplateParameter:
    depth: int
    index: int
    is_pack: bool = False
    const: bool = False

    def __str__(self) -> str:
        return f"{_const(self)}T{self.index or ''}{'...' if self.is_pack else ''}"


@dataclass(frozen=True, slots=True)
class Verbatim:
    """A value among template arguments, or a type that the model has no form for."""

    text: str
    const: bool = False

    def __str__(self) -> str:
        return self.text


Type = Builtin | Named | Indirect | Array | Signature | TemplateParameter | Verbatim
_T = TypeVar("_T", bound=Type)

VOID = Builtin("void")
BOOL = Builtin("bool")
CHAR = Builtin("char")
INT64 = Builtin("long")
SIZE = Builtin("unsigned long")
STRING = Named("std::basic_string", (CHAR,))
_DECLTYPE = re.compile(r"decltype\((?:tfraw::unnamed\()?")
_TAGGED = re.compile(r"tfraw::type<(?:struct|union|enum) ([\w:]+)>")


def readable(name: str) -> str:
    """An unnamed type is spelled by its first variable, `decltype(A::b)`. People call that `A::b_t`.

    The same goes for a type whose name is also that of a function or a variable.
    """
    name = _TAGGED.sub(r"\1_t", name)
    return re.sub(r"\)+", "_t", _DECLTYPE.sub("", name)) if name.startswith("decltype(") else name


def const_array(array: Array) -> Array:
    element = array.element
    return Array(const_array(element) if isinstance(element, Array) else with_const(element), array.size)


def _const(type_: Type) -> str:
    return "const " if type_.const else ""


def with_const(type_: _T, const: bool = True) -> _T:
    return type_ if type_.const == const else replace(type_, const=const)


def bare(type_: _T) -> _T:
    return with_const(type_, False)


def const_ref(type_: Type) -> Indirect:
    return Indirect(with_const(type_), "&")


def referent(type_: Type) -> Type:
    """The type behind one pointer or reference, without const."""
    return bare(type_.target if isinstance(type_, Indirect) else type_)


def is_pointer(type_: Type) -> bool:
    return isinstance(type_, Indirect) and type_.sigil == "*"


def is_reference(type_: Type) -> bool:
    return isinstance(type_, Indirect) and type_.sigil != "*"


def walk(type_: Type) -> Iterator[Type]:
    yield type_
    match type_:
        case Named(args=parts):
            pass
        case Indirect(target=part) | Array(element=part):
            parts = (part,)
        case Signature():
            parts = (type_.result, *type_.params)
        case _:
            return
    for part in parts:
        yield from walk(part)


def rewrite(type_: Type, change: Callable[[Type], Type | None]) -> Type:
    """Replaces each part for which `change` gives a type."""
    if (changed := change(type_)) is not None:
        return with_const(changed) if type_.const else changed
    match type_:
        case Named(args=args) if args:
            return replace(type_, args=tuple(rewrite(arg, change) for arg in args))
        case Indirect():
            target = rewrite(type_.target, change)
            return target if is_reference(target) else replace(type_, target=target)  # References collapse.
        case Array():
            return replace(type_, element=rewrite(type_.element, change))
        case Signature():
            return Signature(rewrite(type_.result, change), tuple(rewrite(param, change) for param in type_.params))
    return type_


def is_dependent(type_: Type) -> bool:
    return any(
        isinstance(part, TemplateParameter) or (isinstance(part, Verbatim) and "type-parameter-" in part.text)
        for part in walk(type_)
    )


def deduce(pattern: Type, actual: Type, found: dict[int, Type]) -> bool:
    """Whether some template arguments make `pattern` into `actual`. They are added to `found`, by position."""
    if isinstance(pattern, TemplateParameter):
        argument = bare(actual) if pattern.const else actual
        return not pattern.is_pack and found.setdefault(pattern.index, argument) == argument
    if isinstance(pattern, Indirect) and isinstance(actual, Indirect):
        return pattern.sigil == actual.sigil and deduce(pattern.target, actual.target, found)
    if isinstance(pattern, Named) and isinstance(actual, Named) and len(pattern.args) == len(actual.args):
        pairs = zip(pattern.args, actual.args, strict=True)
        return pattern.name == actual.name and all(deduce(wanted, given, found) for wanted, given in pairs)
    return pattern == actual
