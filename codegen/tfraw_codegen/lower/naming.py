"""Names in Python and in C. A name follows from its own declaration and the rules, never from its neighbours."""

from __future__ import annotations

import functools
import hashlib
import keyword
import re
import unicodedata
from collections.abc import Sequence

from tfraw_codegen.cpp import types
from tfraw_codegen.cpp.declarations import Enum, Function, Record
from tfraw_codegen.cpp.types import Array, Builtin, Indirect, Named, Signature, Type
from tfraw_codegen.lower.catalog import Catalog
from tfraw_codegen.lower.plan import Unsupported
from tfraw_codegen.lower.scalars import SCALARS
from tfraw_codegen.roles import SPAN_ROLES, STRING_ROLES, VIEW_ROLES

PREFIX = "tfraw_"
# Parameter types that only generated constructors and added members have.
CALLBACK = "tfraw::Callback"  # Of a signature: a function pointer, its context, and the context's release.
KEEPER = "tfraw::Keeper"  # A context and its release.
_OWN_NAMES = {"helpers", "mixins", "pointers", "raw", "register_op"}  # Taken in the package `tfraw`.
# Also taken there. What C++ calls so keeps its key and its symbols, and gets a second name with an underscore.
OWN_ATTRIBUTES = re.compile(
    r"(Bool|Boolean|Byte|Char|CLong|Double|Float|Function|Int|Long|Pointer|Short|SizeT)?Pointer|PointerScope|NULL"
    r"|BuildError|StatusError|Function|Kernel|MemoryByOp|ScopeSession|cpp|from_tf|graph_pass|include|"
    r"load_saved_model|profile|replace_op|" + "|".join(_OWN_NAMES)
)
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
    ("--", 0): "decrement", ("--", 1): "decrement", ("%=", 1): "__imod__", ("<<=", 1): "__ilshift__",
    (">>=", 1): "__irshift__", ("[]", 2): "__setitem__", ("&&", 1): "and_", ("||", 1): "or_",
}  # fmt: skip
# The same where the object is the right operand.
REFLECTED = {
    **{sign: f"__r{OPERATORS[sign, 1][2:]}" for sign in ("+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>")},
    **{"==": "__eq__", "!=": "__ne__", "<": "__gt__", "<=": "__ge__", ">": "__lt__", ">=": "__le__"},
}
# A member with one of these names would break its Python class, or its enum.
_RESERVED = re.compile(
    r"__(class|del|delattr|dict|doc|getattr|getattribute|init|init_subclass|members|module|name|new|qualname|setattr"
    r"|slots|weakref)__|_(generate_next_value|ignore|member_map|member_names|missing|name|order|value)_|mro"
)
_SIGNS = str.maketrans({"*": " ptr", "&": " ref", "-": "minus "})
_INTEGER_SUFFIX = re.compile(r"\b(\d+)[uUlL]+\b")
_NOT_FOR_C = re.compile(r"[^\x00-\x7f]|\$")
_WIDE_PREFIXES = {"wchar_t": "w", "char16_t": "u16", "char32_t": "u32"}
_CONVERSIONS = {bool: "__bool__", int: "__int__", float: "__float__"}


def identifier(name: str) -> str:
    """A C++ name as Python can have it."""
    if not name.isascii():
        name = unicodedata.normalize("NFKC", name)  # As Python does with the names in a program.
    return f"{name}_" if keyword.iskeyword(name) or _RESERVED.fullmatch(name) else name.replace("$", "_")


def in_ascii(name: str) -> str:
    """A name as every linker and C parser can have it."""
    return _NOT_FOR_C.sub(lambda match: f"_u{ord(match[0]):04x}", name)


def enumerator_names(names: Sequence[str]) -> list[str]:
    """In Python, where `None` must not become the same as a `None_` beside it."""
    found = []
    for name in names:
        python = identifier(name)
        while python != name and (python in names or python in found):
            python += "_"
        found.append(python)
    return found


def flat(key: str) -> str:
    """A Python path as one C or Python identifier."""
    return in_ascii(key.replace(".", "_"))


def join(scope: str, name: str) -> str:
    return f"{scope}.{name}" if scope else name


def symbol_of(owner: str, name: str) -> str:
    """Two underscores follow the owner, or `mutex::lock` and the class `mutex_lock` would have one name."""
    return in_ascii(f"{PREFIX}{flat(owner)}__{name}" if owner else PREFIX + name)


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
        declared: tuple[Record | Enum, ...] = (*catalog.api.records.values(), *catalog.api.enums.values())
        self._shadowed = sorted({each.type.name for each in declared if each.type.tag}, key=len, reverse=True)
        self._instances: dict[str, str] = {}
        self._claims = self._settle_clashes()

    def path(self, qualified: str) -> str:
        qualified = types.readable(qualified)
        for outer in (name for name in self._shadowed if qualified.startswith(f"{name}::")):
            qualified = f"{outer}_t{qualified.removeprefix(outer)}"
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
                claims.setdefault(self.path(str(type_)), type_.name)
        return claims

    def _key(self, type_: Named) -> str:
        below = self._catalog.below
        if not below.keys:
            return self._own_key(types.bare(type_))
        if known := below.keys.get(spelling := str(types.bare(type_))):
            return known
        key = self._own_key(types.bare(type_))
        spelled_out = key if type_.args else _spelled_out(type_)
        free = (name for name in (key, spelled_out) if name not in below.depths)
        return next(free, f"{key}_{hashlib.sha256(spelling.encode()).hexdigest()[:6]}")

    def _own_key(self, type_: Named) -> str:
        if type_ in self.chosen:
            return self.chosen[type_]
        path = self.path(type_.name if type_.args else str(type_))
        if not type_.args:
            return path if self._claims.get(path, type_.name) == type_.name else _spelled_out(type_)
        scope, _, template = path.rpartition(".")
        name = "".join(map(self._word, type_.args)) + _capitalised(template)
        if self._catalog.role(type_):
            scope = ""
            name = f"{name[: -len(template)]}Fn" if self._catalog.role(type_) == "function" else name
        name = f"Of{name}" if name[0].isdigit() else name
        if len(name) > _LONGEST_NAME:
            name = name[: _LONGEST_NAME - 8] + hashlib.sha256(name.encode()).hexdigest()[:8]
        key = join(scope, name)
        key += _capitalised(type_.name.partition("::")[0]) if key in self._taken or key in self._claims else ""
        if self._catalog.role(type_) in SPAN_ROLES:  # It names no class, so those of `T*` and `T* const` may agree.
            return key
        # Arguments can run together, as those of `Grid<1, 23>` and `Grid<12, 3>` do.
        spelling = _INTEGER_SUFFIX.sub(r"\1", str(type_))
        is_first = self._instances.setdefault(key, spelling) == spelling
        return key if is_first else f"{key}_{hashlib.sha256(spelling.encode()).hexdigest()[:6]}"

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
                return SCALARS[name].token or SCALARS[name].name if name in SCALARS else _plain(name)
            case Named() if self._catalog.role(type_) in (*STRING_ROLES, *VIEW_ROLES) or type_.name in (
                CALLBACK,
                KEEPER,
            ):
                width = _WIDE_PREFIXES.get(str(type_.args[0]), "") if type_.args else ""
                return width + type_.name.rpartition("::")[2].removeprefix("basic_").lower()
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
        if function.reflected:
            return REFLECTED[sign]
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
        own = symbol_of(owner, name.lstrip("_") + ("_const" if const else ""))
        return in_ascii("__".join([own, *map(self.token, params)]))


def told_apart(symbol: str, declaration: str) -> str:
    """For the second of two declarations whose names differ only in what a symbol leaves out."""
    return f"{symbol}__{hashlib.sha256(declaration.encode()).hexdigest()[:6]}"


def _spelled_out(type_: Named) -> str:
    return types.readable(str(type_) if type_.tag else type_.name).replace("::", ".")


def _capitalised(name: str) -> str:
    return (
        "".join(part[:1].upper() + part[1:] for part in name.split("_"))
        if name.islower()
        else name[0].upper() + name[1:]
    )


def _plain(text: str) -> str:
    return re.sub(r"\W+", "_", re.sub(r"(?<=\d)[uUlL]+$", "", text)).strip("_") or "x"
