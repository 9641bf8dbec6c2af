"""The templates, and the filter that keeps text from headers from ever being read as code."""

from __future__ import annotations

import functools
import re
from pathlib import Path

import jinja2

from tfraw_codegen.lower.naming import in_ascii

_UNSAFE_IN_C_COMMENT = re.compile(r"\*(?=/)|/(?=\*)|\?(?=\?)|\\(?=\s*$)", re.MULTILINE)
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def c_comment(text: str) -> str:
    """A block comment that no text can end, nest, or continue onto the next line."""
    safe = _UNSAFE_IN_C_COMMENT.sub(
        lambda match: "(backslash)" if match[0] == "\\" else f"{match[0]} ", _CONTROL.sub(" ", text)
    )
    return "/* " + "\n *".join(f" {line}".rstrip() for line in safe.strip().split("\n")).lstrip() + " */"


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([Path(__file__).parents[1] / name / "templates" for name in ("emit", "bind")]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters["c_comment"] = c_comment
    return environment


def render(template: str, /, **values: object) -> str:
    return _environment().get_template(f"{template}.j2").render(values)


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def area_name(header: str) -> str:
    """A header's path as one identifier."""
    relative = header.rpartition("/")[2] if header.startswith("/") else header
    return in_ascii(re.sub(r"\W+", "_", re.sub(r"\.(h|hh|hpp)$", "", relative)).strip("_"))
