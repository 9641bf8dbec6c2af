"""Names in Python and in C. A name follows from its own declaration and the rules, never from its neighbours."""

from __future__ import annotations

import functools
import hashlib
import keyword
import re

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Function
from tfraw_codegen.cpp.types import Array, Builtin, Indirect, Named, Signature, Type
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.plan import Unsupported
from tfraw_codegen.lower.scalars import SCALARS
from tfraw_codegen.roles import STRING_ROLES, VIEW_ROLES

PREFIX = "tfraw_"
# Parameter types that only generated constructors and added members have.
CALLBACK = "tfraw::Callback"  # Of a signature: a function pointer, its context, and the context's release.
KEEPER = "tfraw::Keeper"  # A context and its release.
_OWN_NAMES = {"helpers", "mixins", "pointers", "raw", "register_op", "runtime"}  # Taken in the package `tfraw`.
_LONGEST_NAME = 100  # A class's name is a file's name too.

# By operator and number of operands besides the object: the method, as Python or JavaCPP calls it.
OPERATORS = {
    ("==", 1): "__eq__", ("!=", 1): "__ne__", ("<", 1): "__lt__", ("<=", 1): "__le__", (">", 1): "__gt__",
    (">=", 1): "__ge__", ("+", 1): "__add__", ("-", 1): "__sub__", ("*", 1): "__mul__", ("/", 1): "__truediv__",
    ("%", 1): "__mod__", ("&", 1): "__and__", ("|", 1): "__or__", ("^", 1): "__xor__", ("<<", 1): "__lshift__",
    (">>", 1): "__rshift__", ("+=", 1): "__iadd__", ("-=", 1): "__isub__", ("*=", 1): "__imul__",
    ("/=", 1): "__itruediv__", ("|=", 1): "__ior__", ("&=", 1): "__iand__", ("^=", 1): "__ixor__",
    ("-", 0): "__neg__", ("+", 0): "__pos__", ("~", 0): "__invert__", ("[]", 1): "__getitem__", ("=", 1): "put",
    ("!", 0): "not_", ("*", 0): "multiply", ("->", 0): "access", ("++", 0): "increment", ("++", 1): "increment",
    ("--", 0): "decrement", ("--", 1): "decrement",
}  # fmt: skip
_SIGNS = str.maketrans({"*": " ptr", "&": " ref", "-": "minus "})
_CONVERSIONS = {bool: "__bool__", int: "__int__", float: "__float__"}


def identifier(name: str) -> str:
    """A C++ name as Python can have it."""
    return f"{name}_" if keyword.iskeyword(name) else name


def flat(key: str) -> str:
    """A Python path as one C or Python identifier."""
    return key.replace(".", "_")


def join(scope: str, name: str) -> str:
    return f"{scope}.{name}" if scope else name


def symbol_of(owner: str, name: str) -> str:
    """Two underscores follow the owner, or `mutex::lock` and the class `mutex_lock` would have one name."""
    return f"{PREFIX}{flat(owner)}__{name}" if owner else PREFIX + name


def operator_sign(name: str) -> str | None:
    """What follows `operator`, or None for an ordinary name."""
    match = re.match(r"operator\b\s*(.+)", name)
    return match[1] if match else None


class Namer:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        rules, probed = catalog.book.rules, catalog.api.probed_types
        self.chosen = {probed[text]: name for name, text in reversed(rules.names.items()) if text in probed}
        self.key = functools.cache(self._key)
        self._taken = set(rules.names)
        self._claims = self._settle_clashes()

    def path(self, qualified: str) -> str:
        outermost, *inner = map(identifier, self._catalog.book.short(qualified).split("::"))
        return ".".join([f"{outermost}_" if outermost in _OWN_NAMES else outermost, *inner])

    def _settle_clashes(self) -> dict[str, str]:
        """Where two namespaces share one Python path, the first in the rules gets the plain names."""
        order = list(self._catalog.book.rules.namespaces)

        def rank(name: str) -> int:
            return next((index for index, space in enumerate(order) if name.startswith(f"{space}::")), -1)

        api = self._catalog.api
        declared = [(r.type, r.complete) for r in api.records.values()] + [(e.type, True) for e in api.enums.values()]
        claims: dict[str, str] = {}
        for type_, _ in sorted(declared, key=lambda entry: (not entry[1], rank(entry[0].name))):
            if not type_.args:
                claims.setdefault(self.path(type_.name), type_.name)
        return claims

    def _key(self, type_: Named) -> str:
        foundation = self._catalog.foundation
        if not foundation.keys:
            return self._own_key(types.bare(type_))
        if known := foundation.keys.get(spelling := str(types.bare(type_))):
            return known
        key = self._own_key(types.bare(type_))
        spelled_out = key if type_.args else type_.name.replace("::", ".")
        free = (name for name in (key, spelled_out) if name not in foundation.depths)
        return next(free, f"{key}_{hashlib.sha256(spelling.encode()).hexdigest()[:6]}")

    def _own_key(self, type_: Named) -> str:
        if type_ in self.chosen:
            return self.chosen[type_]
        path = self.path(type_.name)
        if not type_.args:
            return path if self._claims.get(path, type_.name) == type_.name else type_.name.replace("::", ".")
        scope, _, template = path.rpartition(".")
        name = "".join(map(self._word, type_.args)) + _capitalised(template)
        if self._catalog.role(type_):
            scope = ""
            name = f"{name[: -len(template)]}Fn" if self._catalog.role(type_) == "function" else name
        name = f"Of{name}" if name[0].isdigit() else name
        if len(name) > _LONGEST_NAME:
            name = name[: _LONGEST_NAME - 8] + hashlib.sha256(name.encode()).hexdigest()[:8]
        key = join(scope, name)
        return key + _capitalised(type_.name.partition("::")[0]) if key in self._taken or key in self._claims else key

    def _word(self, type_: Type) -> str:
        """A type as part of a class's name."""
        const = "Const" if type_.const else ""
        match type_:
            case Indirect():
                suffix = {"*": "Ptr", "&": "Ref", "&&": "Temp"}[type_.sigil]
                return ("Owned" if type_.owned else "") + self._word(type_.target) + suffix
            case Signature():
                return f"{''.join(map(self._word, type_.params)) or 'Void'}To{self._word(type_.result)}"
            case Array():
                return f"{self._word(type_.element)}Array{type_.size or ''}"
            case Named() if self._catalog.role(type_) not in (*STRING_ROLES, *VIEW_ROLES):
                return const + "".join(map(_capitalised, self.key(type_).split(".")))
        return const + _capitalised(self.token(types.bare(type_)))

    def token(self, type_: Type) -> str:
        """A type as part of a symbol."""
        match type_:
            case Indirect():
                suffix = {"*": "ptr", "&": "ref", "&&": "rref"}[type_.sigil]
                return f"{self.token(type_.target)}_{'c' if type_.target.const else ''}{suffix}"
            case Builtin(name=name):
                # `long long` is a type of its own, and C++ overloads on it.
                return f"{SCALARS[name].name}{'ll' if 'long long' in name else ''}" if name in SCALARS else _plain(name)
            case Named() if self._catalog.role(type_) in (*STRING_ROLES, *VIEW_ROLES) or type_.name in (
                CALLBACK,
                KEEPER,
            ):
                return type_.name.rpartition("::")[2].removeprefix("basic_").lower()
            case Named():
                return flat(self.key(type_))
            case Signature() | Array():
                return self._word(type_)
        return _plain(str(type_))

    def plain_name(self, function: Function) -> str:
        """With the arguments of a template's instance."""
        spelled = [self._catalog.book.short(argument).translate(_SIGNS) for argument in function.template_args]
        return "_".join([function.name, *map(_plain, spelled)])

    def method_name(self, function: Function, operands: int) -> str:
        sign = operator_sign(function.name)
        if sign is None:
            return identifier(self.plain_name(function))
        if sign == "()":
            return "__call__"
        if (sign, operands) in OPERATORS:
            return OPERATORS[sign, operands]
        if sign != str(function.result):
            raise Unsupported(f"Python has no {function.name}")
        target = types.referent(function.result)
        if isinstance(function.result, Builtin) and target.name in SCALARS:  # type: ignore[union-attr]
            return _CONVERSIONS[SCALARS[function.result.name].python]
        return f"as{self._word(target)}"

    def symbol(self, owner: str, name: str, params: tuple[Type, ...] = (), const: bool = False) -> str:
        if name.startswith("__") and name.endswith("__"):
            name = f"operator_{name.strip('_')}"
        return "__".join([symbol_of(owner, name.lstrip("_") + ("_const" if const else "")), *map(self.token, params)])


def _capitalised(name: str) -> str:
    return (
        "".join(part[:1].upper() + part[1:] for part in name.split("_"))
        if name.islower()
        else name[0].upper() + name[1:]
    )


def _plain(text: str) -> str:
    return re.sub(r"\W+", "_", re.sub(r"(?<=\d)[uUlL]+$", "", text)).strip("_") or "x"
