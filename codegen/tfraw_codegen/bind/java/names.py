"""What classes and members are called in Java, and the text that Java reads as comments and strings."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Iterable
from pathlib import Path

from tfraw_codegen.bind.java.types import TYPED_POINTERS
from tfraw_codegen.bind.manifest import Manifest

PACKAGE, GLOBAL = "tfraw", "tensorflow"
RUNTIME = Path(__file__).with_name("runtime")

_KEYWORD = re.compile(
    "_|abstract|assert|boolean|break|byte|case|catch|char|class|const|continue|default|do|double|else|enum|extends|"
    "false|final|finally|float|for|goto|if|implements|import|instanceof|int|interface|long|native|new|null|package|"
    "private|protected|public|return|short|static|strictfp|super|switch|synchronized|this|throw|throws|transient|true|"
    "try|void|volatile|while|yield"
)
# What generated code names unqualified, so that not even a nested class may hide it.
_USED = {
    "Boolean", "Byte", "Call", "Callback", "Double", "Exception", "Float", "FunctionalInterface",
    "Integer", "Lambda", "Long", "Native", "Object", "Override", "Pointer", "PointerPointer", "Routine", "Short",
    "String", "Type", "java", "permits", "record", "sealed", "var", PACKAGE, *TYPED_POINTERS.values(),
}  # fmt: skip
# Beside `import tfraw.*`, these would be ambiguous.
_FAMILIAR = {
    "Arena", "Arrays", "Character", "Class", "Collection", "Collections", "Comparator", "Duration", "Enum", "Error",
    "Iterable", "Iterator", "Linker", "List", "Map", "Math", "Module", "Number", "Objects", "Optional", "Package",
    "Path", "Process", "Queue", "Random", "Record", "Runnable", "Runtime", "Set", "System", "Thread", "Throwable",
    "Void",
}  # fmt: skip
_OPERATORS = {
    "add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide", "mod": "mod", "or": "or", "and": "and",
    "xor": "xor", "lshift": "shiftLeft", "rshift": "shiftRight",
}  # fmt: skip
_OPERATORS |= {f"i{name}": f"{java}Put" for name, java in _OPERATORS.items()} | {
    "eq": "equals", "ne": "notEquals", "lt": "lessThan", "le": "lessThanEquals", "gt": "greaterThan",
    "ge": "greaterThanEquals", "neg": "subtract", "pos": "add", "invert": "not", "getitem": "get", "call": "apply",
    "bool": "asBoolean", "int": "asInt", "float": "asDouble", "str": "toString",
}  # fmt: skip
_BETTER_KNOWN = {"TSL_Status": "TF_Status", "TSL_Code": "TF_Code"}  # Typedefs, of which Java has none.
_IN_GLOBAL = ("Fn",)  # The listings have it as a class nested in that of the free functions.


def identifier(name: str) -> str:
    return f"{name}_" if _KEYWORD.fullmatch(name) else name


def member_name(python: str) -> str:
    """Operators have JavaCPP's names. Python's escape of its own keywords is undone."""
    if match := re.fullmatch(r"__(\w+)__", python):
        return _OPERATORS.get(match[1], match[1])
    return identifier(re.sub(r"^(def|async|await|del|from|global|in|is|lambda|pass|raise|with)_$", r"\1", python))


def string(text: str) -> str:
    return json.dumps(text)  # JSON's escapes are Java's, and it spells a quote or a newline without \u.


def javadoc(*paragraphs: str) -> str:
    """No text can end the comment, or start a tag or a Unicode escape, which javac reads even there."""
    escaped = (html.escape(" ".join(text.split()), quote=False) for text in paragraphs if text)
    return "/** " + re.sub(r"[\\@]|(?<=\*)/", lambda match: f"&#{ord(match[0])};", "\n * <p>".join(escaped)) + " */"


class Names:
    """As in JavaCPP, namespaces are dropped from the names of classes, and each is a class of its functions."""

    def __init__(self, manifest: Manifest) -> None:
        self._classes = manifest.classes
        self.paths: dict[str, tuple[str, ...]] = {}  # By the manifest's name: the outermost class first.
        reserved = (*_USED, *_FAMILIAR, "Shim", *(path.stem for path in RUNTIME.iterdir()))
        self._taken: set[tuple[str, ...]] = {(name,) for name in reserved}
        self.namespaces = sorted({"", *manifest.members} - manifest.classes.keys())
        for name in self.namespaces:
            is_enum = name in manifest.enums
            self._claim(f"{name}.", (), [(name.replace(".", "_") or GLOBAL) + "Functions" * is_enum])
        for name in sorted([*manifest.classes, *manifest.enums], key=_precedence):
            self._place(name)
        self._hidden = {path[-1] for path in self.paths.values() if len(path) > 1}
        self.outermost = {path[0] for path in self.paths.values()} | _USED

    def _place(self, name: str) -> None:
        outer, _, own = name.rpartition(".")
        if outer in self._classes:
            self._claim(name, self.paths[outer], [own])
        else:
            self._claim(
                name, (GLOBAL,) if name in _IN_GLOBAL else (), [_BETTER_KNOWN.get(name, own), name.replace(".", "_")]
            )

    def _claim(self, name: str, outer: tuple[str, ...], choices: list[str]) -> None:
        def is_free(choice: str) -> bool:
            return (*outer, choice) not in self._taken and choice not in _USED and choice not in outer

        choices = [identifier(choice) for choice in choices]
        while not any(map(is_free, choices)):
            choices.append(f"{choices[-1]}_")
        self.paths[name] = (*outer, next(filter(is_free, choices)))
        self._taken.add(self.paths[name])

    def path(self, owner: str) -> tuple[str, ...]:
        """Of the class that has the functions of a class or a namespace."""
        return self.paths[owner if owner in self._classes else f"{owner}."]

    def source(self, name: str) -> str:
        path = self.paths[name]
        return ".".join((PACKAGE, *path) if path[0] in self._hidden else path)

    def binary(self, name: str) -> str:
        return "$".join(self.paths[name])

    def variables(self, names: Iterable[str]) -> list[str]:
        """Parameters that hide no class and are all different."""
        chosen: list[str] = []
        for name in map(identifier, names):
            while name in self.outermost or name in chosen:
                name += "_"
            chosen.append(name)
        return chosen


def _precedence(name: str) -> tuple[int, bool, str]:
    """Of two classes with one name, the less nested keeps it, and then an op."""
    return name.count("."), not name.startswith("ops."), name
