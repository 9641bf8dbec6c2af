"""Whether a value of a listed Java type can be passed for a parameter, or stand for a result."""

from __future__ import annotations

from tfraw_codegen.lower.plan import Argument, Bindings, Result
from tfraw_codegen.matching.names import NameIndex, simple_type
from tfraw_codegen.roles import BOX_ROLES, SEQUENCE_ROLES, STRING_ROLES
from tfraw_ffi import plans

_INTEGERS = {"byte", "short", "char", "int", "long"}
_FLOATS = {"float", "double"}
_TEXTS = {"String", "BytePointer"}
_ARRAYS = {
    f"{name}{form}"
    for name in ("Bool", "Boolean", "Byte", "Char", "CLong", "Double", "Float", "Int", "Long", "Short", "SizeT")
    for form in ("Pointer", "Buffer")
}


class JavaTypes:
    def __init__(self, bindings: Bindings, names: NameIndex) -> None:
        self._classes = bindings.classes
        self._names = names

    def fits(self, java: str, argument: Argument) -> bool:
        return self._accepts(java, argument.passing)

    def _accepts(self, java: str, passing: plans.Passing) -> bool:
        name = simple_type(java)
        match passing:
            case plans.Slots(key):
                return name in ("PointerPointer", "Pointer", *_ARRAYS) or self._is_class(name, key or "")
            case plans.Object(key) | plans.Convertible(key) | plans.Fillable(key) | plans.Structs(key):
                return self._is_object(java, key)
            case plans.Numbers():
                return _is_array(java) or name in ("Pointer", "String")
            case plans.Memory():
                return _is_array(java) or name[0].isupper()
            case plans.Text() | plans.CText():
                return name in _TEXTS or _is_array(java)
            case plans.Callback():
                return name[0].isupper()
            case plans.Context():
                return False
            case _ if _is_array(java):
                return False
            case plans.Enumerator(key):
                return name in _INTEGERS or key in self._names.find(name)
            case plans.Number("bool"):
                return name == "boolean"
        return name in (_FLOATS if passing.type in plans.FLOATS else _INTEGERS)

    def returns(self, java: str, result: Result) -> bool:
        """Listings cast results freely, so this only tells a number, a text and an object apart."""
        name = simple_type(java)
        is_number = name in (*_INTEGERS, *_FLOATS, "boolean") and not _is_array(java)
        if name == "void" or isinstance(result.lift, plans.Itself):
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
            is_numbers = _is_array(java) and isinstance(parts[-1], plans.Number | plans.Enumerator | plans.Text)
            element = parts[-1].enum if isinstance(parts[-1], plans.Enumerator) else getattr(parts[-1], "cls", "")
            return is_numbers or parts in others or self._is_class(name, element)
        return plan.role in BOX_ROLES and any(self._accepts(java, part) for part in parts)

    def _parts(self, key: str) -> list[plans.Passing]:
        plan = self._classes[key]
        writers = plan.element_calls()[0] if plan.role != "class" else []
        return [argument.passing for call in writers for argument in call.arguments]

    def _is_class(self, name: str, key: str) -> bool:
        return any(key in self.lineage(found) for found in self._names.find(name))

    def lineage(self, key: str) -> list[str]:
        """A class and its ancestors."""
        bases = self._classes[key].bases if key in self._classes else ()
        return [key, *(ancestor for base in bases for ancestor in self.lineage(base.key))]


def _is_array(java: str) -> bool:
    return java in _ARRAYS or java.endswith(("[]", "..."))
