"""The roles that `[types]` in the rules gives to templates and classes: one record each."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

# A value is text, a span or a number to Python. A collection, a box and a function each get a class.
Family = Literal["string", "view", "span", "collection", "box", "function", "other"]
Shape = Literal[
    "sequence", "array", "map", "set", "pair", "tuple", "complex", "duration", "optional", "variant", "shared", "weak",
    "function", "string",
]  # fmt: skip


@dataclass(frozen=True)
class Role:
    name: str
    family: Family = "other"
    shape: Shape | None = None  # The members that `lower.containers` gives it.
    mixin: str = ""  # What builds its Python methods on those.
    part_count: int | None = 1  # How many of its template arguments are elements; None for all.
    has_elements: bool = False  # A call can fill it, and copying it copies them.
    moves_elements: bool = False  # Adding one may move the others.
    binary: bool = False  # Its contents are not text.
    recoded: bool = False  # It crosses as UTF-8, which is not what it stores.
    java_methods: frozenset[str] = frozenset()  # JavaCPP's methods that its mixin has.
    # For the stubs: `{first}`, `{last}`, `{all}` and `{any}` are what its parts take, and `{given}` what they give.
    type_arguments: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()  # What converts to it.


_KEYED = frozenset({"get", "put", "empty", "clear", "begin", "end"})
_CONTAINERS, _BOXES = "tfraw.mixins.containers", "tfraw.mixins.boxes"
_STRING = Role("string", "string", "string", f"{_BOXES}:String", sources=("_Text",))
_VECTOR = Role(
    "vector",
    "collection",
    "sequence",
    f"{_CONTAINERS}:Vector",
    has_elements=True,
    moves_elements=True,
    java_methods=_KEYED | {"pop_back", "insert", "erase", "first", "second", "__init__"},
    type_arguments=("{last}", "{given}"),
    sources=("_Sequence[{last}]", "_Array", "_tfraw_mixins_containers.Vector[_MaybeNone, _MaybeNone]"),
)
_MAP = Role(
    "map",
    "collection",
    "map",
    f"{_CONTAINERS}:Map",
    part_count=2,
    has_elements=True,
    moves_elements=True,
    java_methods=_KEYED,
    type_arguments=("{first}", "{last}", "{given}"),
    sources=("_Mapping[_MaybeNone, {last}]",),
)
_SET = Role(
    "set",
    "collection",
    "set",
    f"{_CONTAINERS}:Set",
    has_elements=True,
    java_methods=_KEYED,
    type_arguments=("{first}",),
    sources=("_Set[{first}]", "_Sequence[{first}]"),
)
_TUPLE = Role(
    "tuple",
    "collection",
    "tuple",
    f"{_CONTAINERS}:Tuple",
    part_count=None,
    has_elements=True,
    type_arguments=("{given}",),
    sources=("tuple[{all}]",),
)
_PAIR = replace(
    _TUPLE, name="pair", shape="pair", mixin=f"{_CONTAINERS}:Pair", part_count=2, java_methods=frozenset({"put"})
)

ROLES = {
    role.name: role
    for role in (
        _STRING,
        replace(_STRING, name="bytes", binary=True),
        replace(_STRING, name="wide_string", recoded=True),
        replace(_STRING, name="path", mixin=f"{_BOXES}:Path", recoded=True, sources=("_Text", "_PathLike")),
        Role("string_view", "view"),
        Role("wide_view", "view", recoded=True),
        Role("bytes_view", "view", binary=True),
        Role("span", "span"),
        Role("initializer_list", "span"),
        _VECTOR,
        replace(_VECTOR, name="stable_vector", mixin=f"{_CONTAINERS}:StableVector", moves_elements=False),
        replace(_VECTOR, name="array", shape="array", mixin=f"{_CONTAINERS}:Array", moves_elements=False),
        _MAP,
        replace(_MAP, name="stable_map", moves_elements=False),
        _SET,
        _TUPLE,
        _PAIR,
        Role("optional", "box", "optional", f"{_BOXES}:Optional", has_elements=True, sources=("{any}", "None")),
        Role("variant", "box", "variant", f"{_BOXES}:Variant", None, has_elements=True, sources=("{any}",)),
        Role("optional_variant", "box", "variant", f"{_BOXES}:Optional", None, True, sources=("{any}", "None")),
        Role("shared_ptr", "box", "shared", "tfraw.mixins.sharing:Shared", sources=("{first}",)),
        Role("weak_ptr", "box", "weak", "tfraw.mixins.sharing:Weak", sources=("{first}", "None")),
        Role("duration", "box", "duration", f"{_BOXES}:Duration", sources=("_timedelta",)),
        Role("time_point", "box", "duration", f"{_BOXES}:Duration", sources=("_timedelta",)),
        Role("wall_time", "box", "duration", f"{_BOXES}:WallTime", sources=("_datetime",)),
        Role("complex", "box", "complex", f"{_BOXES}:Complex", sources=("complex",)),
        Role("function", "function", "function", "tfraw.mixins.functions:Function", sources=("{any}", "None")),
        *map(Role, ("number", "status", "status_or", "unique_ptr", "uncopyable", "shares_itself")),
    )
}


def _family(*families: Family) -> tuple[str, ...]:
    return tuple(name for name, role in ROLES.items() if role.family in families)


WIDE_ROLES = {"string": "wide_string", "string_view": "wide_view"}  # For templates whose characters are not `char`.
RECODED_ROLES = tuple(name for name, role in ROLES.items() if role.recoded)
STRING_ROLES = _family("string")
VIEW_ROLES = _family("view")
SPAN_ROLES = _family("span")
BOX_ROLES = _family("box")  # Python sees their contents.
SYNTHETIC_ROLES = _family("collection", "box", "function")
SEQUENCE_ROLES = tuple(name for name, role in ROLES.items() if role.shape == "sequence")
MAP_ROLES = tuple(name for name, role in ROLES.items() if role.shape == "map")
TIME_ROLES = tuple(name for name, role in ROLES.items() if role.shape == "duration")
COLLECTION_ROLES = tuple(name for name, role in ROLES.items() if role.has_elements)
CLASS_ROLES = tuple(name for name, role in ROLES.items() if role.shape)  # Described here, not read from headers.
