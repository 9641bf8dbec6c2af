"""What a page of the reference holds. All of it is plain text, which only the template makes into HTML."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple


def title_of(key: str) -> str:
    return f"tfraw.{key}".rstrip(".")


class Word(NamedTuple):
    """A piece of a signature."""

    text: str
    key: str = ""  # The path below `tfraw` that it links to.


Form = list[Word]


@dataclass
class Member:
    name: str
    note: str = ""
    forms: list[Form] = field(default_factory=list)
    paragraphs: list[str] = field(default_factory=list)
    declarations: frozenset[str] = frozenset()  # Those of the paragraphs that are C++.


@dataclass
class Page:
    key: str
    kind: str
    text: str = ""
    links: dict[str, list[Word]] = field(default_factory=dict)  # By heading.
    members: list[Member] = field(default_factory=list)
    values: list[tuple[str, int]] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return title_of(self.key)
