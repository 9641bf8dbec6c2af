"""The source of each class: its functions, and what makes it a Pointer, a collection or a lambda's holder."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator

from msgspec.structs import replace

from tfraw_codegen.bind.java import types
from tfraw_codegen.bind.java.methods import CONSTRUCTOR, Context, Declared, Key, Methods
from tfraw_codegen.bind.java.names import RUNTIME, Names, identifier, javadoc, string
from tfraw_codegen.bind.java.overloads import Overloads
from tfraw_codegen.bind.java.plans import Plans
from tfraw_codegen.bind.java.types import BOXED, COLLECTIONS
from tfraw_codegen.bind.manifest import Manifest
from tfraw_codegen.emit.rendering import render
from tfraw_codegen.manifest import RESULT, Class, Effect, Enum, Function

# Classes with more methods in a template, and the members that those need.
_EXTENDED = {
    "Tensor": {"_view", "_share_bytes", "_allocate", "TotalBytes", "dtype", "data", "tensor_data"},
    "Status": {"ok"},
}
_WRAPPED = {"Tensor": ("data", "tensor_data")}  # The template has these, and calls the function's with an underscore.
_OF_OBJECT = ("getClass", "notify", "notifyAll", "wait", "wait long", "wait long int", "clone", "finalize")
_METHOD = re.compile(
    r"^    (?! |private|return)[^=(\n]*(?:\(\"\w+\"\))?[^=(\n]* ([a-z][\w$]*)\(([^)]*)\)", re.MULTILINE
)


class Classes:
    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self.names = names = Names(manifest)
        self._overloads = Overloads(manifest, names)
        self.left_out: dict[Function, str] = {}
        self._context = Context(manifest, names, Plans(manifest, names), self._overloads, self._extends, self.left_out)
        self._parents = {
            names.source(c.name): names.source(c.bases[0].name) for c in manifest.classes.values() if c.bases
        }
        self._methods: dict[str, Methods] = {}
        self._visible: dict[str, dict[Key, Declared]] = {}
        self._nested: dict[tuple[str, ...], list[str]] = {}
        for name, path in names.paths.items():
            self._nested.setdefault(path[:-1], []).append(name)

    def files(self) -> Iterator[tuple[str, str]]:
        """The name and the source of each top-level class."""
        for name in self._nested[()]:
            yield self.names.paths[name][0], f"package tfraw;\n\n{self._source(name)}"

    def _extends(self, type_: str, other: str) -> bool:
        return type_ == other or (type_ in self._parents and self._extends(self._parents[type_], other))

    def _source(self, name: str) -> str:
        path = self.names.paths[name]
        if name in self._manifest.enums:
            return _enum(self._manifest.enums[name], path[-1])
        owner = name.removesuffix(".")
        cls, methods = self._manifest.classes.get(name), self._methods_of(owner)
        members = [*methods.sources(), *(self._additions(cls, methods) if cls else ())]
        members += [self._source(nested).rstrip() for nested in self._nested.get(path, ())]
        constants = {
            f"public static final {overload.result} {key[0]} = {key[0]}();"
            for key, overload in methods.chosen.items()
            if overload.function.kind == "constant" and overload.result in BOXED and key[0] not in self.names.outermost
        }
        return render(
            "java/class.java",
            doc=javadoc(cls.cpp_name if cls else f"The functions of the namespace {owner or 'tensorflow'}."),
            name=path[-1],
            is_nested=len(path) > 1,
            parent=cls and self._parent(cls),
            element=self._element_of_range(methods),
            type_arguments=[methods.routine_count, *self._layout(cls)],
            fields=sorted(constants),
            members=members,
        )

    def _parent(self, cls: Class) -> str:
        if cls.bases:
            return self.names.source(cls.bases[0].name)
        elements = self._overloads.elements(cls.name)
        return f"{COLLECTIONS[cls.kind]}<{', '.join(elements)}>" if elements else "Pointer"

    def _element_of_range(self, methods: Methods) -> str | None:
        """What a for loop gives, if the class has C++'s iterators."""
        begin, end = (methods.chosen.get((name, ())) for name in ("begin", "end"))
        if not (begin and end and begin.function.result.cls and begin.function.receiver):
            return None
        steps = self._methods_of(begin.function.result.cls).chosen
        if not {("multiply", ()), ("increment", ()), ("notEquals", (end.result,))} <= steps.keys():
            return None
        element = steps["multiply", ()].result
        return BOXED.get(element, element)

    def _layout(self, cls: Class | None) -> list[str]:
        """The runtime's Type takes these: how to ask for its size, and how to cast to its base and back."""
        size, base = cls and self._plumbing(cls, "sizeof"), cls.bases[0] if cls and cls.bases else None
        known = [string(size.symbol) if size else "null"]
        if not (cls and base):
            return [*known, "null", "null", "null", "false"]
        downcasts = (
            f for f in self._manifest.members[cls.name] if f.kind == "downcast" and f.params[0].cls == base.name
        )
        casts = (base.upcast, next((function.symbol for function in downcasts), None))
        symbols = (string(symbol) if symbol else "null" for symbol in casts)
        return [*known, f"{self.names.source(base.name)}.$", *symbols, str(base.virtual).lower()]

    def _plumbing(self, cls: Class, kind: str) -> Function | None:
        return next((function for function in self._manifest.members[cls.name] if function.kind == kind), None)

    def _methods_of(self, owner: str) -> Methods:
        if owner not in self._methods:
            cls = self._manifest.classes.get(owner)
            if cls and cls.bases:
                self._methods_of(cls.bases[0].name)
                inherited = self._visible[cls.bases[0].name]
            else:
                inherited = _of_runtime(self._parent(cls).partition("<")[0] if cls else None)
            methods = self._methods[owner] = Methods(self._context, owner, inherited)
            functions = [function for function in self._manifest.members.get(owner, ()) if function.name]
            methods.choose(functions + list(self._other_bases(cls) if cls else ()))
            if _is_extended(owner, methods):
                methods.hidden = {(name, ()) for name in _WRAPPED.get(owner, ())}
            self._visible[owner] = inherited | methods.declared
        return self._methods[owner]

    def _other_bases(self, cls: Class) -> Iterator[Function]:
        """Java has one base class. The others are views."""
        for function in self._manifest.members[cls.name]:
            if function.symbol in (base.upcast for base in cls.bases[1:]):
                this = replace(
                    function.params[0], role="self", c_type=f"const {function.params[0].c_type}", nullable=False
                )
                view = Effect("view", RESULT, "The result is this object.", of=this.name)
                yield replace(
                    function,
                    python=f"as{self.names.path(function.result.cls or '')[-1]}",
                    params=(this,),
                    result=replace(function.result, const_with_self=True),
                    effects=(view,),
                )

    def _additions(self, cls: Class, methods: Methods) -> Iterator[str]:
        name = self.names.source(cls.name)
        if allocator := self._plumbing(cls, "new_array"):
            yield from self._arrays(cls, methods, allocator)
        if callback := self._overloads.callback_of(cls.name):
            given = self._overloads.given
            params = ", ".join(f"{given(value)} arg{index}" for index, value in enumerate(callback.params[1:-1]))
            method = f"{given(callback.result)} call({params}) throws Exception;"
            yield f"@FunctionalInterface public interface Lambda {{ {method} }}"
        if self._overloads.elements(cls.name) and not cls.bases:
            yield from self._hooks(cls, methods)
        if element := self._element_of_range(methods):
            yield render("java/range.java", element=element).rstrip()
        fields = [methods.chosen.get((field, ())) for field in ("first", "second")]
        if cls.kind == "pair" and fields[0] and fields[1]:
            a, b = fields[0].result, fields[1].result
            if ("first", (a,)) in methods.chosen and ("second", (b,)) in methods.chosen:
                yield f"public {name} put({a} first, {b} second) {{ return first(first).second(second); }}"
        if cls.kind == "optional" and (value := methods.chosen.get(("get0", ()))):
            yield "public boolean has_value() { return index() == 0; }"
            yield f"public {value.result} get() {{ return get0(); }}"
        describers = (methods.chosen.get((each, ())) for each in ("DebugString", "ToString", "getStringBytes"))
        describer = next(
            (d.function for d in describers if d and d.function.receiver and d.result == "BytePointer"), None
        )
        if describer and ("toString", ()) not in methods.chosen:
            yield (
                "@Override public String toString() {\n    if (isNull()) return super.toString();\n"
                f"    try (BytePointer text = {describer.name}()) {{ return text.getString(); }}\n}}"
            )
        if _is_extended(cls.name, methods):
            yield render(f"java/{cls.name}.java").rstrip()

    def _arrays(self, cls: Class, methods: Methods, allocator: Function) -> Iterator[str]:
        name, own = self.names.source(cls.name), self.names.path(cls.name)[-1]
        allocate = f"{methods.routine(allocator)}.constructArray"
        doc = javadoc("An array of default-constructed objects.")
        if ("array", ("long",)) not in self._visible[cls.name]:
            body = f"{name} $p = new {name}($); {allocate}($p, size); return $p;"
            yield f"{doc}\npublic static {name} array(long size) {{ {body} }}"
        # Beside other constructors, a number could be meant for one of those.
        if all(params in ((), (name,)) for kind, params in methods.chosen if kind == CONSTRUCTOR):
            yield f"{doc}\npublic {own}(long size) {{ super($); {allocate}(this, size); }}"
        yield f"@Override public {name} position(long position) {{ super.position(position); return this; }}"
        yield f"@Override public {name} getPointer(long i) {{ return ({name}) super.getPointer(i); }}"

    def _hooks(self, cls: Class, methods: Methods) -> Iterator[str]:
        """How the runtime's collection reaches the container's functions."""
        boxed = self._overloads.elements(cls.name)
        unboxed = {java: primitive for primitive, java in BOXED.items()}
        key, value = boxed[0], boxed[-1]
        k, v = unboxed.get(key, key), unboxed.get(value, value)
        keyed = [
            (f"java.util.List<{key}> keys$()", "return _keys()", ()),
            ("boolean has$(Object key)", f"return key instanceof {key} it && count(it) != 0", (k,)),
            (f"void erase$({key} key)", "erase(key)", (k,)),
            ("void clear$()", "_clear()", ()),
        ]
        hooks = {
            "NativeList": [
                (f"{value} get$(long i)", "return get(i)", ("long",)),
                (f"void put$(long i, {value} value)", "put(i, value)", ("long", v)),
                (f"void add$({value} value)", "push_back(value)", (v,)),
                ("void erase$(long first, long last)", "erase(first, last)", ("long", "long")),
            ],
            "NativeSet": [*keyed, (f"void add$({key} value)", "insert(value)", (k,))],
            "NativeMap": [
                *keyed,
                (f"{value} get$({key} key)", "return _at(key)", (k,)),
                (f"void put$({key} key, {value} value)", "_put(key, value)", (k, v)),
                (f"void add$({key} key)", "_add(key)", (k,)),
            ],
        }[COLLECTIONS[cls.kind]]
        for head, body, params in [("long length$()", "return _size()", ()), *hooks]:
            if (re.findall(r"(\w+)\(", body)[0], params) in methods.chosen:
                yield f"@Override {head} {{ {body}; }}"
        stores = (f.inputs[-1] for f in self._manifest.members[cls.name] if f.name in ("_put", "push_back"))
        if any(stored.cls and stored.ownership == "borrowed" and not stored.nullable for stored in stores):
            yield "@Override boolean hasObjects$() { return true; }"


def _is_extended(owner: str, methods: Methods) -> bool:
    return owner in _EXTENDED and _EXTENDED[owner] <= {name for name, _ in methods.chosen}


@functools.cache
def _of_runtime(parent: str | None) -> dict[Key, Declared]:
    """The methods that a generated class inherits, which a C++ member of the same signature has to avoid."""
    if parent is None:
        signatures = [(name, tuple(params)) for name, *params in map(str.split, (*_OF_OBJECT, "hashCode"))]
        return {key: Declared(key[1], None) for key in signatures} | {("toString", ()): Declared((), "String")}
    source = (RUNTIME / f"{parent}.java").read_text("utf-8")
    above = re.search(rf"class {parent}\S*(?:, \w+>)? extends (\w+)", source)
    found: dict[Key, Declared] = {}
    for name, params in _METHOD.findall(source):
        erased = (param.split()[0] for param in re.sub("<[^>]*>", "", params).split(",") if param)
        key = (name, tuple(re.sub("^[A-Z]$", "Object", param) for param in erased))
        found[key] = Declared(key[1], "String" if (parent, name) == ("Pointer", "toString") else None)
    return _of_runtime(above[1] if above else None) | found


def _enum(enum: Enum, name: str) -> str:
    number, first = types.enum_number(enum.abi), dict[int, str]()
    constants = [("value_" if each.name == "value" else identifier(each.name), each.value) for each in enum.values]
    aliases = [
        (constant, first[value]) for constant, value in constants if first.setdefault(value, constant) != constant
    ]
    literals = [(constant, types.wrapped(value, number)) for value, constant in first.items()]
    return render(
        "java/enum.java", doc=javadoc(enum.cpp_name), name=name, number=number, constants=literals, aliases=aliases
    )
