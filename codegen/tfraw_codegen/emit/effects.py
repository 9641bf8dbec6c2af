"""A call's effects for others to read: as the manifest's data, and as plain sentences."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from tfraw_codegen.lower.plan import Call
from tfraw_ffi import plans

Json = dict[str, object]
Namer = Callable[[int], str]
_RESULT = "return"  # No parameter can have this name.


def describe_effects(call: Call, name_of: Callable[[int], str], in_python: bool = False) -> list[Json]:
    """In the order in which they happen. `name_of` gives the name of the input at a position.

    Python keeps objects alive by itself. For any other caller, the sentences say what it has to keep alive.
    """

    def name(index: int) -> str:
        return _RESULT if index == plans.RESULT else name_of(index)

    def subject(index: int) -> str:
        if index == plans.RESULT:
            return "the new object" if call.kind == "constructor" else "the result"
        if call.receiver and index == 0:
            return "this object" if in_python else f"`{name_of(index)}`"
        is_slots = isinstance(call.inputs[index].passing, plans.Slots)
        return f"what is stored in `{name_of(index)}`" if is_slots else f"`{name_of(index)}`"

    on_failure = {(type(effect), effect.input) for effect in call.effects_on_failure}
    entries = list(_of_result(call, name, subject, in_python))
    for effect in call.effects:
        for entry in _of_effect(effect, name, subject, in_python):
            if call.spares_views and isinstance(effect, plans.Destroy):
                entry["spares_views"] = True
            entries.append(entry | ({"on_failure": True} if (type(effect), effect.input) in on_failure else {}))
    return entries


def sentences(call: Call) -> list[str]:
    described = describe_effects(call, lambda index: call.inputs[index].name, in_python=True)
    return list(dict.fromkeys(str(entry["says"]) for entry in described))


def _entry(kind: str, says: str, **fields: object) -> Json:
    stated = {name: value for name, value in fields.items() if value is not None}
    return {"kind": kind, **stated, "says": f"{says[0].upper()}{says[1:]}."}


def _of_result(call: Call, name: Namer, subject: Namer, in_python: bool) -> Iterator[Json]:
    view = call.result.lift
    if isinstance(view, plans.View) and view.of is not None:
        duty = "it keeps alive" if in_python else "must outlive it"
        says = f"the result is a view of {subject(view.of)}, which {duty}"
        yield _entry("view", says, subject=_RESULT, of=name(view.of), part=view.tag)


def _of_effect(effect: plans.Effect, name: Namer, subject: Namer, in_python: bool) -> Iterator[Json]:
    it, its_name = subject(effect.input), name(effect.input)
    match effect:
        case plans.Hold(holder, _, plans.ITERATORS):
            says = f"{subject(holder)} ends when what it walks is changed"
            yield _entry("hold", says, subject=its_name, holder=name(holder), key=plans.ITERATORS)
        case plans.Hold(plans.PROCESS, _, key):
            how_long = "until this is called again" if key else "for ever"
            says = f"{it} {'stays' if in_python else 'must stay'} alive {how_long}"
            yield _entry("hold", says, subject=its_name, key=key if isinstance(key, str) else None)
        case plans.Hold(holder, _, key) | plans.Inherit(holder, _, key):
            is_held = isinstance(effect, plans.Hold)
            says = f"{subject(holder)} keeps {f'{it} alive' if is_held else f'alive what {it} points to'}"
            if not in_python:
                says = f"{subject(holder)} points to {it if is_held else f'what {it} points to'}, which must stay alive"
            element = name(key.index) if isinstance(key, plans.Element) else None
            yield _entry(
                "hold" if is_held else "inherit",
                says + (", in place of the last one" if key and holder != plans.RESULT else ""),
                subject=its_name,
                holder=name(holder),
                key=key if isinstance(key, str) else None,
                element=element,
            )
        case plans.Fill(_, owned=False, of=of) if of is not None:
            yield _entry("view", f"{it} is a view of {subject(of)}", subject=its_name, of=name(of))
        case plans.Lend(_, until, until_dropped=True):
            says = f"C++ may use {it} for as long as it has `{name(until)}`"
            yield _entry("hold", says, subject=its_name, holder=name(until))
        case plans.Lend(_, until):
            yield _entry("lend", f"C++ uses {it} until it calls `{name(until)}`", subject=its_name, until=name(until))
        case plans.Overwrite(_, element):
            says = f"it overwrites or removes one element of {it}, which ends the views of that"
            yield _entry("free parts", says, subject=its_name, element=name(element.index))
        case plans.Move(_, to):
            yield _entry("move", f"C++ takes over {it}", subject=its_name, holder=None if to is None else name(to))
        case plans.MoveContents() | plans.Consume():
            yield _entry("move contents", f"C++ moves the contents out of {it}", subject=its_name)
        case plans.Destroy() | plans.Release():
            yield _entry("destroy", f"it destroys {it}", subject=its_name)
        case plans.Invalidate(_, (plans.ITERATORS,)):
            yield _entry("free parts", f"it ends the iterators of {it}", subject=its_name, parts=[plans.ITERATORS])
        case plans.Invalidate(_, tags) if tags:
            says = f"it may free the {', '.join(tags)} of {it}, which ends views of that"
            yield _entry("free parts", says, subject=its_name, parts=list(tags))
        case plans.Invalidate():
            yield _entry("free parts", f"it may free parts of {it}, which ends their views", subject=its_name)
        case plans.Restructure() | plans.WriteBack():
            yield _entry("free parts", f"it may move the elements of {it}, which ends their views", subject=its_name)
