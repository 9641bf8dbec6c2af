"""A plan as a Python signature, with the main type of each value. The stubs also have what converts to it."""

from __future__ import annotations

from manual.pages import Form, Word
from tfraw_ffi import plans


def form_of(name: str, plan: plans.Plan) -> Form:
    form = [Word(f"{name}(")]
    for index, parameter in enumerate(plan.parameters[plan.has_receiver :]):
        form += [Word(f"{', ' * bool(index)}{parameter.name}: "), *_type(parameter.passing)]
        form += [Word(" | None")] * parameter.nullable
        if default := parameter.default:
            form.append(Word(" = " + {"list": "[]", "map": "{}", None: repr(default.value)}[default.empty]))
    is_constructor = isinstance(plan.result, plans.Constructed)
    return [*form, Word(")")] if is_constructor else [*form, Word(") -> "), *_type(plan.result)]


def _type(value: plans.Passing | plans.Lift) -> Form:
    match value:
        case plans.Number(number):
            return [Word("bool" if number == "bool" else "float" if number in plans.FLOATS else "int")]
        case plans.String(is_path=True):
            return [Word("Path")]
        case plans.Text() | plans.CText() | plans.String():
            return [Word("bytes" if value == plans.String(binary=True) else "str")]
        case plans.Nothing():
            return [Word("None")]
        case plans.Itself():
            return [Word("Self")]
        case plans.Context():
            return [Word("object")]
        case plans.Callback():
            return [Word("Callable")]
        case plans.Enumerator(key) | plans.Numbers(key):
            return [Word(key, key)]
        case plans.Memory():
            return [Word("Pointer", "Pointer")]
        case plans.Slots(cls):
            return [*([Word(cls, cls), Word(" | ")] if cls else []), Word("PointerPointer", "PointerPointer")]
        case plans.Owner(box=box) | plans.View(box=box) if box:
            choices = [*map(_type, box.contents), *[[Word("None")]] * box.may_be_empty]
            return [word for choice in choices for word in (Word(" | "), *choice)][1:] or [Word(box.python or "")]
    return [Word(value.cls, value.cls)]
