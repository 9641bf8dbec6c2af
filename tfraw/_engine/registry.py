"""Finds generated names in the build, and loads each on its first use."""

from __future__ import annotations

import functools
import importlib
import importlib.machinery
import os
import sys
import threading
import types
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from tfraw_ffi.errors import BuildError

if TYPE_CHECKING:
    from tfraw._engine.definitions import Definitions
    from tfraw_ffi.table import Line, NamespaceEntry, Style, Table

PACKAGE = "tfraw"

_loading = threading.RLock()
_made: dict[str, Any] = {}


@functools.cache
def _table() -> Table:
    from tfraw_ffi import library
    from tfraw_ffi.table import Table

    return Table(library.build())


@functools.cache
def _definitions() -> Definitions:
    from tfraw._engine.definitions import Definitions

    os.register_at_fork(after_in_child=_unlock_in_child)
    return Definitions(_table(), resolve)


def _unlock_in_child() -> None:
    global _loading
    _loading = threading.RLock()


@functools.cache
def _namespace(path: str) -> tuple[NamespaceEntry, dict[str, tuple[Style, Line]]]:
    """Its entry, and its functions by name."""
    entry: NamespaceEntry = _table().read(_table().namespaces[path])
    return entry, {name: (style, line) for name, style, line in entry.members}


def _once(path: str, make: Callable[[Definitions], Any]) -> Any:
    with _loading:
        if path not in _made:
            _made[path] = make(_definitions())
        return _made[path]


def module_of(path: str) -> str:
    """The name of the Python module that a generated name is in."""
    while path and path not in _table().namespaces:
        path = path.rpartition(".")[0]
    return f"{PACKAGE}.{path}".rstrip(".")


@functools.cache
def resolve(path: str) -> Any:
    """The class, enum, function, constant or namespace at a path below `tfraw`."""
    table, (outer, _, name) = _table(), path.rpartition(".")
    if path in table.types:
        return _once(path, lambda definitions: definitions.type(path, module_of(path), table.types[path]))
    if path in table.namespaces:
        return importlib.import_module(module_of(path))
    return _member(outer, name) if outer in table.namespaces else getattr(resolve(outer), name)


def _member(namespace: str, name: str) -> Any:
    entry, functions = _namespace(namespace)
    if name in entry.links:
        return resolve(entry.links[name])
    module, path = module_of(namespace), f"{namespace}.{name}".lstrip(".")
    if name in functions:
        return _once(path, lambda definitions: definitions.function(path, module, *functions[name]))
    if name in entry.missing:
        raise AttributeError(f"{module}.{name} is not bound: {entry.missing[name]}")
    elsewhere = [path for path in _table().types if path.endswith(f".{name}")]
    hint = f"; it has {PACKAGE}.{min(elsewhere, key=len)}" if elsewhere else ""
    raise AttributeError(
        f"module {module!r} has no attribute {name!r} in this build{hint}", name=name, obj=sys.modules[module]
    )


def _names(namespace: str) -> list[str]:
    entry, functions = _namespace(namespace)
    return [*entry.links, *functions]


def attach(
    variables: dict[str, Any], lazy: Mapping[str, str], namespace: str = ""
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The `__getattr__` and `__dir__` of the module whose globals are `variables`."""
    if not namespace:
        sys.meta_path.append(_NamespaceImporter())

    def get(name: str) -> Any:
        if name in lazy:
            module = importlib.import_module(lazy[name])
            value = module if module.__name__ == f"{PACKAGE}.{name}" else getattr(module, name)
        elif name == "__all__" and namespace:
            return _names(namespace)
        elif name.startswith("__") and name.endswith("__"):  # Tools probe for these, and must not need a build.
            raise AttributeError(f"module {variables['__name__']!r} has no attribute {name!r}")
        else:
            value = _member(namespace, name)
        variables[name] = value
        return value

    def names() -> list[str]:
        try:
            return sorted({*variables, *lazy, *_names(namespace)})
        except BuildError:
            return sorted({*variables, *lazy})

    return get, names


class _NamespaceImporter:
    """Makes `import tfraw.ops` work."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> importlib.machinery.ModuleSpec | None:
        package, _, namespace = name.partition(".")
        if package != PACKAGE or namespace.startswith("_") or namespace not in _table().namespaces:
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        namespace = module.__name__.partition(".")[2]
        module.__doc__ = f"The C++ namespace {namespace.replace('.', '::')}."
        vars(module)["__getattr__"], vars(module)["__dir__"] = attach(vars(module), {}, namespace)


class _Api:
    """The generated names, untyped, for hand-written code that has to check without a build."""

    def __getattr__(self, name: str) -> Any:
        vars(self)[name] = value = resolve(name)
        return value


api: Any = _Api()
