"""What a listing says. Locations take no part in equality: the same member in two files is one member."""

import json
from dataclasses import dataclass, field
from typing import Literal

from tfraw_codegen.errors import UserError

FREE_FUNCTION_OWNER = "tensorflow"

MemberKind = Literal["constructor", "method", "field"]


@dataclass(frozen=True)
class Location:
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Annotation:
    """`@Cast("bool")`. The name has no qualifier. A lone string is unquoted; other arguments stay as Java source."""

    name: str
    value: str | None = None

    def __str__(self) -> str:
        return f"@{self.name}" if self.value is None else f"@{self.name}({json.dumps(self.value)})"


@dataclass(frozen=True)
class ListedParam:
    type: str
    name: str  # Empty if a hand-typed signature leaves it out.
    annotations: tuple[Annotation, ...] = ()

    def __str__(self) -> str:
        return " ".join([*map(str, self.annotations), self.type, self.name]).rstrip()


@dataclass(frozen=True)
class ListedMember:
    owner: str
    name: str
    kind: MemberKind
    params: tuple[ListedParam, ...]
    returns: str | None  # A field's type. None for a constructor, or if a hand-typed signature leaves it out.
    static: bool
    annotations: tuple[Annotation, ...]
    location: Location = field(compare=False)
    any_overload: bool = False

    @property
    def key(self) -> tuple[object, ...]:
        """What makes two mentions the same member."""
        return (self.owner, self.name, self.kind, tuple(param.type for param in self.params), self.any_overload)

    def as_json(self) -> dict[str, object]:
        return {
            "owner": self.owner,
            "name": self.name,
            "params": [param.type for param in self.params],
            "param_names": [param.name for param in self.params],
            "kind": self.kind,
            "returns": self.returns,
            "static": self.static,
            "any_overload": self.any_overload,
            "signature": self.signature(),
            "location": str(self.location),
        }

    def signature(self) -> str:
        """One line of a hand-typed listing, which reads back to this member."""
        words = [str(annotation) for annotation in self.annotations]
        if self.static:
            words.append("static")
        if self.returns:
            words.append(self.returns)
        words.append(f"new {self.owner}" if self.kind == "constructor" else f"{self.owner}.{self.name}")
        if self.kind == "field":
            return " ".join(words)
        params = "..." if self.any_overload else ", ".join(map(str, self.params))
        return f"{' '.join(words)}({params})"


@dataclass(frozen=True)
class ListedClass:
    name: str
    namespace: str | None
    whole: bool  # Every member is wanted, not just the listed ones.
    location: Location = field(compare=False)


@dataclass(frozen=True)
class Problem:
    """A line that looks like a signature and cannot be read."""

    location: Location
    text: str
    message: str

    def __str__(self) -> str:
        return f"{self.location}: {self.message}: {self.text}"


@dataclass(frozen=True)
class Listing:
    members: tuple[ListedMember, ...]
    classes: tuple[ListedClass, ...]
    problems: tuple[Problem, ...]

    def require_all_read(self) -> None:
        """For `--strict`: a line that was not read may name a member that is not callable."""
        if self.problems:
            raise UserError(f"--strict: {len(self.problems)} line(s) could not be read, such as {self.problems[0]}")
