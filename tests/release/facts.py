"""Prints the public interface of the build in use, one fact a line. It runs on the release and on today's code.

With --minimal it leaves out what a class inherits from a public one, as that follows from the other facts.
"""

import ast
import enum
import functools
import inspect
import json
import re
import subprocess
import sys
import types
from pathlib import Path

import tfraw

# Special methods that are a way to implement a class, not something to call.
PLUMBING = {*dir(object), "__class_getitem__", "__del__", "__getattr__", "__getstate__", "__new__"}


def c_facts(build):
    manifest = json.loads((build / "tfraw.json").read_bytes())
    runtime = manifest["runtime"]
    headers = {}
    for path in sorted((build / "include").rglob("*.h")):
        code = re.sub(r"/\*.*?\*/|//[^\n]*", "", path.read_text(), flags=re.DOTALL)
        headers |= dict.fromkeys(re.findall(r"\b(?:tfraw_\w+(?=[(;])|TFRAW_\w+)", code), path.name)
    exported = set(subprocess.check_output(["nm", "-D", build / manifest["library"]], text=True).split())
    raw = set(dir(tfraw.raw.lib))

    def places(name):
        found = [headers.get(name), name in exported and "library", name in raw and "tfraw.raw"]
        return f"in {', '.join(filter(None, found))}"

    for function in (*runtime["functions"], *manifest["functions"]):
        symbol, params = function["symbol"], ", ".join(param["c_type"] for param in function["params"])
        yield f"c-function {symbol}({params}) {function['result']['c_type']} {places(symbol)}"
    for struct in runtime["structs"]:
        yield f"c-type {struct['c_name']} {[(field['c_type'], field['name']) for field in struct['fields']]}"
    yield from (f"c-type {each['c_name']} {places(each['c_name'])}" for each in manifest["classes"])
    yield from (f"c-type {each['c_name']} {each['c_type']} {places(each['c_name'])}" for each in manifest["enums"])
    values = {value["c_name"]: value["value"] for each in manifest["enums"] for value in each["values"]}
    yield from (f"c-constant {name} {value} {places(name)}" for name, value in (values | runtime["constants"]).items())
    for path in (*(build / "include").rglob("*.h"), *(build / "cdef").rglob("*.cdef")):
        yield f"c-header {path.relative_to(build)}"


def stub_facts(path, body):
    """Only the stubs give the parameters of each overload."""
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from stub_facts(f"{path}.{node.name}", node.body)
        elif isinstance(node, ast.FunctionDef) and not path.rpartition(".")[2].startswith("_"):
            names = [argument.arg for argument in (*node.args.args, *node.args.kwonlyargs)]
            yield from (f"stub-parameter {path}.{node.name} {each}" for each in numbered(names))


def numbered(names):
    return [f"{n} {name}" for n, name in enumerate(name for name in names if name not in ("self", "cls"))]


@functools.cache
def parameters(function):
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return numbered(p.name for p in found if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY))


def is_namespace(module):
    """As opposed to a module of the package, which importing happens to leave in `tfraw`."""
    return module is tfraw or (module.__name__.startswith("tfraw.") and "__file__" not in vars(module))


def is_public(cls):
    module = sys.modules.get(cls.__module__)
    is_generated = module is not None and is_namespace(module)
    return is_generated or (cls.__module__.startswith("tfraw") and vars(tfraw).get(cls.__name__) is cls)


def members(owner, minimal):
    is_class = isinstance(owner, type)
    bases = [base for base in owner.__mro__[1:] if is_public(base) or base.__module__ == "builtins"] if is_class else []
    for name in dir(owner):
        is_special = is_class and name.startswith("__") and name.endswith("__") and name not in PLUMBING
        if (name.startswith("_") and not is_special) or name == "TYPE_CHECKING":
            continue
        try:
            value = getattr(owner, name)
        except AttributeError:  # It is there to say why it is not bound.
            continue
        is_implied = minimal and any(unbound(getattr(base, name, None)) is unbound(value) for base in bases)
        if (callable(value) or not is_special) and not is_implied:
            yield name, value


def unbound(value):
    return value.__func__ if isinstance(value, types.MethodType) else value


def python_facts(path, value, minimal):
    if isinstance(value, types.ModuleType) and not is_namespace(value):
        return
    yield f"python-name {path}"
    is_home = isinstance(value, types.ModuleType) and value.__name__ == path
    if isinstance(value, type):
        yield f"python-class {path} is {value.__qualname__}"
        is_home = path.endswith(f".{value.__qualname__}")
    elif isinstance(value, enum.Enum):
        yield f"python-enum {path} {value.value}"
    if isinstance(value, enum.EnumMeta):
        yield from (f"python-enum {path}.{name} {member.value}" for name, member in value.__members__.items())
        return
    if callable(value) and (is_home or not isinstance(value, type)) and not path.endswith("__"):
        yield from (f"python-parameter {path} {each}" for each in parameters(unbound(value)))
    if is_home:
        bases = [base for base in getattr(value, "__mro__", ())[1:] if is_public(base)]
        yield from (f"python-class {path} derives from {base.__qualname__}" for base in bases)
        for name, member in members(value, minimal):
            yield from python_facts(f"{path}.{name}", member, minimal)


def all_facts(build, minimal):
    yield from c_facts(build)
    for stub in (build / "stubs").rglob("*.pyi"):
        parts = stub.relative_to(build / "stubs").with_suffix("").parts[1:]
        yield from stub_facts(".".join(["tfraw", *parts]).removesuffix(".__init__"), ast.parse(stub.read_bytes()).body)
    yield from python_facts("tfraw", tfraw, minimal)
    yield from (f"python-name tfraw.raw.{name}" for name in ("ffi", "lib") if hasattr(tfraw.raw, name))


if __name__ == "__main__":
    home = subprocess.check_output([sys.executable, "-m", "tfraw", "info", "--path"], text=True).rstrip("\n")
    print(*sorted(set(all_facts(Path(home), "--minimal" in sys.argv))), sep="\n")
