"""Finds generated names in the build, and loads each on its first use."""

from __future__ import annotations

import functools
import importlib
import importlib.machinery
import os
import re
import sys
import threading
import types
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from tfraw_ffi import forks
from tfraw_ffi.errors import BuildError

if TYPE_CHECKING:
    from pathlib import Path

    from tfraw._engine.addons import Addons
    from tfraw._engine.definitions import Definitions
    from tfraw._engine.tables import Tables
    from tfraw_ffi.table import Contents, Table

PACKAGE = "tfraw"
_REPLACED = {"ClientSession": "ScopeSession"}

_loading = threading.RLock()
_made: dict[str, Any] = {}
_singles: dict[str, Any] = {}  # `functools.cache` alone would let two threads make one each.


@functools.cache
def _tables() -> Tables:
    from tfraw._engine.tables import Tables
    from tfraw_ffi import library
    from tfraw_ffi.table import Table

    with _loading:
        return _singles.setdefault("tables", Tables(Table(library.build())))  # type: ignore[no-any-return]


@functools.cache
def _definitions() -> Definitions:
    from tfraw._engine.definitions import Definitions

    return Definitions(_tables(), resolve, _instantiate, _forwarder)


def addons() -> Addons:
    from tfraw._engine.addons import Addons

    with _loading:
        if "addons" not in _singles:
            _singles["addons"] = Addons(_tables().base, _admit, _withdraw, _made.__contains__)
        return _singles["addons"]  # type: ignore[no-any-return]


def _unlock_in_child() -> None:
    global _loading
    _loading = threading.RLock()


def _once(path: str, make: Callable[[Definitions], Any]) -> Any:
    with _loading:
        if path not in _made:
            _made[path] = make(_definitions())
        return _made[path]


def module_of(path: str) -> str:
    """The name of the Python module that a generated name is in."""
    while path and not _tables().is_module(path):
        path = path.rpartition(".")[0]
    return f"{PACKAGE}.{path}".rstrip(".")


@functools.cache
def resolve(path: str) -> Any:
    """The class, enum, function, constant or namespace at a path below `tfraw`."""
    tables, (outer, _, name) = _tables(), path.rpartition(".")
    if path in tables.types:
        return _once(path, lambda definitions: definitions.type(path, module_of(path)))
    if path in tables.namespaces:
        return importlib.import_module(module_of(path))
    return _member(outer, name) if tables.is_module(outer) else getattr(resolve(outer), name)


def _member(namespace: str, name: str, suggest: Callable[[str, str], str] = lambda *_: "") -> Any:
    tables = _tables()
    scope = tables.namespace(namespace)
    module, path = module_of(namespace), f"{namespace}.{name}".lstrip(".")
    if name in scope.links and (name not in scope.templates or scope.links[name] not in tables.namespaces):
        return resolve(scope.links[name])
    if name in scope.members or name in scope.templates:
        return _once(path, lambda definitions: definitions.function(path, module, scope))
    if name in scope.missing:
        raise AttributeError(f"{module}.{name} is not bound: {scope.missing[name]}{suggest(namespace, name)}")
    from tfraw_ffi.wheel_index import advice

    elsewhere = [path for path in tables.types if path.endswith(f".{name}")]
    hint = f"; it has {PACKAGE}.{min(elsewhere, key=len)}" if elsewhere else ""
    if not (name.startswith("_") or hint):
        hint = f".{suggest(namespace, name)} {advice(tables.base.build, path)}".rstrip()
    raise AttributeError(
        f"module {module!r} has no attribute {name!r} in this build{hint}", name=name, obj=sys.modules.get(module)
    )


def _suggestion(namespace: str, name: str) -> str:
    """Python's own gives up on a module with as many names as these have."""
    from tfraw._engine.suggestions import did_you_mean

    if name in _REPLACED:
        return f" Use {PACKAGE}.{_REPLACED[name]}, which does its job."
    tables = _tables()
    if name in tables.namespace(namespace).missing:
        return ""
    if namespace == "ops" and (plain := re.sub(r"V\d+$", "", name)) in tables.namespace(namespace).links:
        return f" Did you mean {PACKAGE}.ops.{plain}? C++ often leaves an op's version out of the name of its class."
    here = {f"{module_of(namespace)}.{each}" for each in dir(sys.modules[module_of(namespace)]) if each[0] != "_"}
    types = (f"{PACKAGE}.{path}" for path in tables.types if tables.is_module(path.rpartition(".")[0]))
    return did_you_mean(name, here.union(types))


def _names(namespace: str) -> list[str]:
    return sorted(_tables().namespace(namespace))


def _admit(table: Table, contents: Contents) -> None:
    """Shows an add-on's names, also in the classes and modules that exist."""
    with _loading:
        tables = _tables()
        better = tables.add(table, {key: depth for key, (_, depth, _) in contents["types"].items()})
        _forget_members(table)
        for key in dict.fromkeys((*better, *table.namespaces)):
            if key in _made and key in tables.types:
                _definitions().renew(_made[key], key, is_deeper=key in better)


def _withdraw(folder: Path) -> None:
    """Forgets an add-on's functions and variables, so that a new version of it can have their names."""
    with _loading:
        tables = _tables()
        table = next(each for each in tables.addons if each.build.path == folder)
        _forget_members(table)
        tables.remove(table)


def _forget_members(table: Table) -> None:
    """Those in the table's namespaces, which are then made again on their next use."""
    tables = _tables()
    for namespace in filter(tables.is_module, table.namespaces):
        module = sys.modules.get(module_of(namespace))
        entry = table.read(table.namespaces[namespace])
        for name in (*(name for name, _, _ in entry.members), *entry.templates):
            path = f"{namespace}.{name}".lstrip(".")
            if path not in tables.types and _made.pop(path, None) is not None:
                vars(api).pop(path, None)
                if module is not None:
                    vars(module).pop(name, None)
    resolve.cache_clear()


def _instantiate(path: str, arguments: tuple[str, ...], keys: list[str]) -> str:
    tables, (outer, _, name) = _tables(), path.rpartition(".")
    uses = [tables.source(key).table for key in (outer, *keys) if key in tables.types]
    uses += [source.table for source in tables.namespaces.get(outer, ()) if name in source.read().templates]
    return addons().instance(path, arguments, uses)


def _forwarder(key: str) -> Any:
    return resolve(addons().forwarder(key, _tables().source(key).table))


def attach(
    variables: dict[str, Any], lazy: Mapping[str, str], namespace: str = ""
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The `__getattr__` and `__dir__` of the module whose globals are `variables`."""
    if not namespace:
        sys.meta_path.append(_NamespaceImporter())
        forks.wait_for_first_uses()
        os.register_at_fork(after_in_child=_unlock_in_child)

    def get(name: str) -> Any:
        if name in lazy:
            module = importlib.import_module(lazy[name])
            value = module if module.__name__ == f"{PACKAGE}.{name}" else getattr(module, name)
        elif name == "__all__" and namespace:
            return _names(namespace)
        elif name.startswith("__") and name.endswith("__"):  # Tools probe for these, and must not need a build.
            raise AttributeError(f"module {variables['__name__']!r} has no attribute {name!r}")
        else:
            value = _member(namespace, name, _suggestion)
        variables[name] = value
        return value

    def names() -> list[str]:
        if _is_asked_by_help():
            return []
        try:
            return sorted({*variables, *lazy, *_names(namespace)})
        except BuildError:
            return sorted({*variables, *lazy})

    return get, names


def _is_asked_by_help() -> bool:
    """`help(module)` would load and print every class that `dir` names. The docstring serves a reader better."""
    frame: types.FrameType | None = sys._getframe(2)
    while frame and frame.f_globals.get("__name__") == "inspect":
        frame = frame.f_back
    return frame is not None and frame.f_code.co_name == "docmodule"  # Of pydoc, which may be `__main__`.


class _NamespaceImporter:
    """Makes `import tfraw.ops` work."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> importlib.machinery.ModuleSpec | None:
        package, _, namespace = name.partition(".")
        if package != PACKAGE or namespace.startswith("_"):
            return None
        if not _tables().is_module(namespace):
            _explain_from_import(name)
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        namespace = module.__name__.partition(".")[2]
        module.__doc__ = (
            f"The C++ namespace {namespace.replace('.', '::')}.\n\n"
            f"dir({module.__name__}) lists its names, and help({module.__name__}.NAME) describes one."
        )
        vars(module)["__getattr__"], vars(module)["__dir__"] = attach(vars(module), {}, namespace)


def _explain_from_import(path: str) -> None:
    """`from tfraw import X` drops the AttributeError, and then looks for a module. That is a chance to say it again."""
    module, _, name = path.rpartition(".")
    frame: types.FrameType | None = sys._getframe(2)
    while frame and frame.f_globals.get("__name__") in ("importlib._bootstrap", "_frozen_importlib"):
        if frame.f_code.co_name == "_handle_fromlist":
            try:
                getattr(sys.modules[module], name)
            except AttributeError as error:
                raise ImportError(f"cannot import name {name!r} from {module!r}: {error}", name=module) from None
        frame = frame.f_back


class _Api:
    """The generated names, untyped, for hand-written code that has to check without a build."""

    def __getattr__(self, name: str) -> Any:
        vars(self)[name] = value = resolve(name)
        return value


api: Any = _Api()
