"""Writes plausible arguments for one call, with objects from the pool."""

from __future__ import annotations

import random
import re
from collections.abc import Callable

from sweep.programs.members import Members, Overload, Param
from sweep.programs.pool import Pool, Variable

# No string is an absolute path, has `..` in it or names a host, so any member that takes a path stays in the folder.
_PATHS = ["records", "written", "bundle", "folder", "folder/file"]
_WORDS = ["x", "y", "sum", "f", "T", "_note", "", "a name that is too long for a small string"]
_WORDS_BY_HINT = {
    r"device": ["CPU", "CPU:0", ""],
    r"attr": ["T", "T", "_note", "dtype"],
    r"func|grad|flib|library": ["f", "f", "f", "g"],
    r"\bop(_type|_name)?\b|opdef": ["AddV2", "Square", "NoOp", "f"],
    r"kernelcontext|bundle": ["x", "x", "y", "z"],
    r"graph|session": ["x", "y", "sum", "square"],
}
_USES_FILES = re.compile(r"/env\.h|file_system|saved_model/|File|Bundle(Reader|Writer)\.__init__|MergeBundles")
_IS_COUNT = re.compile(r"^n[a-z]|^n$|num|len|size|max|count|^arg\d")
_POINTERS = {
    **dict.fromkeys(("int32_t", "uint32_t"), "Int"),
    **dict.fromkeys(("char", "uint8_t", "void"), "Byte"),
    **{"int64_t": "Long", "uint64_t": "SizeT", "bool": "Bool", "float": "Float", "double": "Double"},
}
_ROOM = 64


class Unmakeable(Exception):
    pass


class Arguments:
    """`find` gives an object of a class, and `meddle` a statement for a callback to run."""

    def __init__(
        self,
        pool: Pool,
        chance: random.Random,
        overload: Overload,
        find: Callable[[str], Variable],
        meddle: Callable[[], str],
    ) -> None:
        self.used: list[Variable] = []
        self.written: list[Variable] = []
        self.slots: dict[str, str] = {}  # The classes of the out-arguments, by variable.
        self._members: Members = pool.members
        self._pool, self._chance, self._overload, self._find, self._meddle = pool, chance, overload, find, meddle
        self._length: int | None = None  # Of the last array, for the count that follows it.

    def call(self, focus: Variable | None, position: int) -> str:
        """The call's source, with `focus` at that position."""
        params, path = self._overload.params, self._overload.path
        texts = [
            self._object(param, focus) if index == position else self.value(param) for index, param in enumerate(params)
        ]
        if params and params[0].name == "self":
            return f"{texts[0]}.{path.rpartition('.')[2]}({', '.join(texts[1:])})"
        return f"tfraw.{path.removesuffix('.__init__')}({', '.join(texts)})"

    def value(self, param: Param) -> str:
        chance = self._chance
        if param.is_callback or (self._members.kinds.get(param.cls) == "function" and param.name != "self"):
            return self._callback(param)
        if param.cls:
            return self._object(param, None)
        if param.enum:
            return f"tfraw.{param.enum}({chance.choice(self._members.enums[param.enum][:4] or [0])})"
        if param.c_type == "const char*":
            word = self._word(param)
            self._length = len(word) if self._overload.path.startswith("TF") else None
            return repr(word)
        if param.c_type.endswith("*"):
            return self._array(param)
        if param.c_type == "bool":
            return chance.choice(["False", "True"])
        if param.c_type in ("float", "double"):
            return "1.5"
        length, self._length = self._length, None
        if length is not None and _IS_COUNT.search(param.name):
            return str(length)
        if param.name == "alignment":
            return "64"
        return str(chance.choice([0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 0 if param.c_type.startswith("u") else -1]))

    def _word(self, param: Param) -> str:
        overload = self._overload
        if _USES_FILES.search(f"{overload.path} {overload.header}"):
            return self._chance.choice(_PATHS)
        for hint in (param.name, overload.path) if self._chance.random() < 0.85 else ():
            for pattern, words in _WORDS_BY_HINT.items():
                if re.search(pattern, hint.lower()):
                    return self._chance.choice(words)
        return self._chance.choice(_WORDS)

    def _array(self, param: Param) -> str:
        element = param.c_type.removeprefix("const ").removesuffix("*")
        if element not in _POINTERS:
            raise Unmakeable(param.c_type)
        self._length = 2
        if param.c_type == "const void*":
            return repr(b"\x18\x01")  # It also parses as most messages.
        if param.c_type.startswith("const ") and element in ("int32_t", "int64_t"):
            return "[2, 2]"
        return f"tfraw.{_POINTERS[element]}Pointer({_ROOM}).zero()"

    def _callback(self, param: Param) -> str:
        answer = "True" if re.search("ToBool|Predicate", param.cls) else "None"
        bodies = [answer, f"kept.extend(given) or {answer}", "1 / 0"]
        # Only a free function is sure to call back at once, and on this thread.
        if self._overload.kind == "function" and "Thread" not in self._overload.path:
            bodies.append("")
        return f"lambda *given: {self._chance.choice(bodies) or f'({self._meddle()}, {answer})[1]'}"

    def _object(self, param: Param, variable: Variable | None) -> str:
        chance, is_receiver = self._chance, param.name == "self"
        is_array = param.c_type.count("*") == 2
        if is_array and param.c_type.endswith("**") and variable is None:
            name = self._pool.new_name()
            self.slots[name], self._length = param.cls, 1
            return name
        if variable is None and not is_receiver:
            if param.is_nullable and chance.random() < 0.15:
                self._length = 0
                return "None"
            if param.cls in self._members.parts and not param.is_writable and chance.random() < 0.7:
                return self._literal(param.cls)
        try:
            variable = variable or self._find(param.cls)
        except Unmakeable:
            if is_receiver or not param.is_nullable:
                raise
            self._length = 0
            return "None"
        self.used.append(variable)
        # `const` promises little beyond plain data: a const Scope adds nodes to its graph.
        is_plain = self._members.is_value(variable.cls) or variable.cls == "Tensor"
        is_query = len(self._overload.params) == 1 and self._overload.result_kind != "void"
        if param.is_writable or not (is_plain or is_query):
            self.written.append(variable)
        self._length = 1 if is_array or param.cls in ("TF_Output", "TF_Input") else None
        return f"[{variable.name}]" if is_array else variable.name

    def _literal(self, cls: str) -> str:
        kind, parts = self._members.kinds[cls], self._members.parts[cls]
        if kind == "pair":
            return f"({self.value(parts[0])}, {self.value(parts[1])})"
        if kind.endswith("map"):
            return f"{{{self.value(parts[0])}: {self.value(parts[-1])}}}"
        elements = ", ".join(self.value(parts[0]) for _ in range(self._chance.choice([0, 1, 1, 2, 2])))
        return f"{{{elements}}}" if kind == "set" and elements else f"[{elements}]"
