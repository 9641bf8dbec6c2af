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
from typing import Any

from tfraw.pointers import kinds

PACKAGE = "tfraw"

_loading = threading.RLock()
_modules: dict[str, dict[str, Any]] = {}


@functools.cache
def _index() -> dict[str, Any]:
    import json

    from tfraw_ffi.extensions import current_build

    index: dict[str, Any] = json.loads((current_build().python_dir / "index.json").read_bytes())
    return index | {"types": set(index["types"])}


def _load(module: str, public_module: str) -> dict[str, Any]:
    """Runs one generated file, and gives its globals."""
    if module not in _modules:
        from tfraw_ffi.extensions import current_build

        with _loading:
            if module not in _modules:
                path = str(current_build().python_dir / "modules" / f"{module}.py")
                namespace = {"__name__": public_module, "__file__": path}
                exec(importlib.machinery.SourceFileLoader(module, path).get_code(module) or "", namespace)
                _modules[module] = namespace
    return _modules[module]


def module_of(path: str) -> str:
    """The name of the Python module that a generated name is in."""
    while path and path not in _index()["namespaces"]:
        path = path.rpartition(".")[0]
    return f"{PACKAGE}.{path}".rstrip(".")


@functools.cache
def resolve(path: str) -> Any:
    """The class, enum, function, constant or namespace at a path below `tfraw`."""
    outer, _, name = path.rpartition(".")
    if path in _index()["types"]:
        return _load(path, module_of(path))[name]
    if path in _index()["namespaces"]:
        return importlib.import_module(module_of(path))
    return _member(outer, name) if outer in _index()["namespaces"] else getattr(resolve(outer), name)


def _member(namespace: str, name: str) -> Any:
    entries = _index()["namespaces"][namespace]
    if name in entries["links"]:
        return resolve(entries["links"][name])
    module = module_of(namespace)
    if name in entries["functions"]:
        value = _load(entries["functions"][name], module)[name]
        return value.read() if hasattr(value, "read") else value
    if name in entries["missing"]:
        raise AttributeError(f"{module}.{name} is not bound: {entries['missing'][name]}")
    elsewhere = [path for path in _index()["types"] if path.endswith(f".{name}")]
    hint = f"; it has {PACKAGE}.{min(elsewhere, key=len)}" if elsewhere else ""
    raise AttributeError(
        f"module {module!r} has no attribute {name!r} in this build{hint}", name=name, obj=sys.modules[module]
    )


def _names(namespace: str) -> list[str]:
    entries = _index()["namespaces"][namespace]
    return [*entries["links"], *entries["functions"]]


def attach(
    variables: dict[str, Any], lazy: Mapping[str, str], namespace: str = ""
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The `__getattr__` and `__dir__` of the module whose globals are `variables`."""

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
        from tfraw_ffi.errors import BuildError

        try:
            return sorted({*variables, *lazy, *_names(namespace)})
        except BuildError:
            return sorted({*variables, *lazy})

    return get, names


class _NamespaceImporter:
    """Makes `import tfraw.ops` work."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> importlib.machinery.ModuleSpec | None:
        package, _, namespace = name.partition(".")
        if package != PACKAGE or namespace.startswith("_") or namespace not in _index()["namespaces"]:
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


def _unlock_in_child() -> None:
    global _loading
    _loading = threading.RLock()


api: Any = _Api()
sys.meta_path.append(_NamespaceImporter())
kinds.set_loader(resolve)
os.register_at_fork(after_in_child=_unlock_in_child)
