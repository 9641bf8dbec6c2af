"""Whether a value of a listed Java type can be passed for a parameter, or stand for a result."""

from __future__ import annotations

from tfraw_codegen.lower.catalog import BOX_ROLES, SEQUENCE_ROLES, STRING_ROLES
from tfraw_codegen.lower.plan import Argument, Bindings, Result
from tfraw_codegen.matching.names import NameIndex, simple_type

_INTEGERS = {"byte", "short", "char", "int", "long"}
_FLOATS = {"float", "double"}
_TEXTS = {"String", "BytePointer"}
_ARRAYS = {
    f"{name}{form}"
    for name in ("Bool", "Boolean", "Byte", "Char", "CLong", "Double", "Float", "Int", "Long", "Short", "SizeT")
    for form in ("Pointer", "Buffer")
}
_MEMORY = ("read_numbers", "write_numbers", "read_memory", "write_memory", "slots")


class JavaTypes:
    def __init__(self, bindings: Bindings, names: NameIndex) -> None:
        self._classes = bindings.classes
        self._names = names

    def fits(self, java: str, argument: Argument) -> bool:
        return self._accepts(java, argument.accepts)

    def _accepts(self, java: str, accepts: str) -> bool:
        word, _, key = accepts.removesuffix("?").partition(" ")
        name = simple_type(java)
        if word == "slots":
            return name in ("PointerPointer", "Pointer", *_ARRAYS) or self._is_class(name, key)
        if key in self._classes:
            return self._is_object(java, key)
        if word in _MEMORY:
            return _is_array(java) or name in ("Pointer", "String") or (word.endswith("memory") and name[0].isupper())
        if word in ("string", "c_string"):
            return name in _TEXTS or _is_array(java)
        if word == "callable":
            return name[0].isupper()
        if _is_array(java):
            return False
        if word == "bool":
            return name == "boolean"
        if word == "enum":
            return name in _INTEGERS or key in self._names.find(name)
        return name in (_FLOATS if word.startswith("float") else _INTEGERS)

    def returns(self, java: str, result: Result) -> bool:
        """Listings cast results freely, so this only tells a number, a text and an object apart."""
        name = simple_type(java)
        is_number = name in (*_INTEGERS, *_FLOATS, "boolean") and not _is_array(java)
        if name == "void" or result.py == "self":
            return True
        if result.kind == "number":
            return is_number or result.type.class_key in self._names.find(name)
        if result.kind == "string":
            return name in _TEXTS or _is_array(java)
        plan = self._classes.get(result.type.class_key or "")
        return result.kind != "void" and (not is_number or (plan is not None and plan.role in BOX_ROLES))

    def _is_object(self, java: str, key: str) -> bool:
        plan, name = self._classes[key], simple_type(java)
        if name == "Pointer" or name in plan.listed_as or self._is_class(name, key):
            return True
        if plan.role == "function":  # JavaCPP makes up a class for each signature.
            return name[0].isupper() and not self._names.find(name)
        if plan.role in STRING_ROLES:
            return name in _TEXTS
        parts = self._parts(key)
        if plan.role in SEQUENCE_ROLES and parts:
            others = [self._parts(other) for other in self._names.find(name)[:1] if other in self._classes]
            is_numbers = _is_array(java) and " " not in parts[-1].removeprefix("enum ")
            return is_numbers or parts in others or self._is_class(name, parts[-1].rstrip("?").partition(" ")[2])
        return plan.role in BOX_ROLES and any(self._accepts(java, part) for part in parts)

    def _parts(self, key: str) -> list[str]:
        plan = self._classes[key]
        writers = plan.element_calls()[0] if plan.role != "class" else []
        return [argument.accepts for call in writers for argument in call.arguments]

    def _is_class(self, name: str, key: str) -> bool:
        return any(key in self.lineage(found) for found in self._names.find(name))

    def lineage(self, key: str) -> list[str]:
        """A class and its ancestors."""
        bases = self._classes[key].bases if key in self._classes else ()
        return [key, *(ancestor for base in bases for ancestor in self.lineage(base.key))]


def _is_array(java: str) -> bool:
    return java in _ARRAYS or java.endswith(("[]", "..."))
