"""The type hint for each way in which a value travels."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from tfraw_codegen.lower.naming import flat
from tfraw_codegen.lower.plan import Argument, ClassPlan, Result
from tfraw_codegen.roles import STRING_ROLES
from tfraw_ffi import plans


def hint_of(key: str) -> str:
    """How the stubs spell a class."""
    return f"_t.{key}"


def _input_hint_of(key: str) -> str:
    """How the stubs spell all that converts to a class."""
    return f"_t._Into_{flat(key)}"


class Hints:
    """For one scope. A member there may have a builtin's name, which then no longer means the builtin."""

    def __init__(self, classes: Mapping[str, ClassPlan], shadowed: Collection[str] = ()) -> None:
        self._classes = classes
        self._shadowed = shadowed

    def builtin(self, name: str) -> str:
        return f"_b.{name}" if name in self._shadowed else name

    def argument(self, argument: Argument) -> str:
        paths = self._paths(argument.passing) if argument.is_file_name else ""
        return self._taken(argument.passing) + paths + (" | None" if argument.nullable else "")

    def result(self, result: Result) -> str:
        """C++ does not say which pointers can be null. A union with Any allows a test for None, and demands none."""
        hint = self._given(result.lift)
        return f"{hint} | _MaybeNone" if result.nullable and result.kind != "status" else hint

    def _paths(self, passing: plans.Passing) -> str:
        """What a file name takes besides text. A class takes one or several."""
        if isinstance(passing, plans.Convertible) and (role := self._classes[passing.cls].role) not in STRING_ROLES:
            return " | _PathLike" * (role == "class") + " | _Sequence[_Text | _PathLike]"
        return "" if passing == plans.Text(is_path=True) else " | _PathLike"

    def _number(self, number: str) -> str:
        return self.builtin("bool" if number == "bool" else "float" if number in plans.FLOATS else "int")

    def _taken(self, passing: plans.Passing) -> str:
        match passing:
            case plans.Number() | plans.Enumerator():
                return self._number(passing.type if isinstance(passing, plans.Number) else "int")
            case plans.Text(is_path=True):
                return "_Text | _PathLike"
            case plans.Text() | plans.CText():
                return "_Text"
            case plans.Structs(cls, dtype=str()):
                return f"{hint_of(cls)} | _ArrayLike"
            case plans.Object(cls) | plans.Structs(cls, writable=True):
                return hint_of(cls)
            case plans.Structs(cls):
                return f"{hint_of(cls)} | _Sequence[{hint_of(cls)}]"
            case plans.Convertible(cls):
                return _input_hint_of(cls) + (" | None" if passing.may_be_empty else "")
            case plans.Fillable(cls) if self._classes[cls].role == "shared_ptr":
                return "_p.Pointer"
            case plans.Fillable(cls) if self._classes[cls].role in STRING_ROLES:
                return f"{hint_of(cls)} | _p.BytePointer | {self.builtin('bytearray')}"
            case plans.Fillable(cls):
                return f"{hint_of(cls)} | _Collection"
            case plans.Numbers(pointer, writable):
                element = self._number({"Bool": "bool", "Floa": "float", "Doub": "float"}.get(pointer[:4], "int"))
                text = f"{self.builtin('str')} | " if passing.encoding else ""
                others = self.builtin("bytearray") if writable else f"_Sequence[{element}]"
                return f"{text}_p.{pointer} | _Array | {others}"
            case plans.Memory():
                return "_p.Pointer" if passing.freed else "_p.Pointer | _Buffer"
            case plans.Slots(cls):
                one, element = (hint_of(cls), hint_of(cls)) if cls else ("_p.Pointer", "_p.Pointer | _Text")
                return f"_p.PointerPointer | {one} | _Sequence[{element}]"
            case plans.Callback():
                reply = self._replied(passing.reply) + (" | None" if passing.reply_nullable else "")
                return f"_Callable[[{', '.join(map(self._given, passing.arguments))}], {reply}]"
        return self.builtin("object")

    def _replied(self, reply: plans.Reply) -> str:
        match reply:
            case plans.Nothing():
                return self.builtin("object")
            case plans.Memory():
                return f"_p.Pointer | {self.builtin('int')}"
            case plans.Copy(cls, converts):
                return _input_hint_of(cls) if converts else hint_of(cls)
        return self._taken(reply)

    def _given(self, lift: plans.Lift) -> str:
        match lift:
            case plans.Nothing():
                return "None"
            case plans.Itself():
                return "_Self"
            case plans.Number():
                return self._number(lift.type)
            case plans.Enumerator():
                return hint_of(lift.enum)
            case plans.String(is_path=True):
                return "_Path"
            case plans.String() | plans.CText():
                return self.builtin("bytes" if lift == plans.String(binary=True) else "str")
            case plans.Owner(box=box) | plans.View(box=box) if box:
                contents = [*map(self._given, box.contents), *(["_MaybeNone"] if box.may_be_empty else [])]
                return " | ".join(contents) or (
                    self.builtin("complex") if box.python == "complex" else f"_{box.python}"
                )
            case plans.View(cls, raw=True):
                return f"_p.{cls}"
        return hint_of(lift.cls)
