"""Pages for the files that the manual links to outside its folder. Its links then work on the site and in the tree."""

from __future__ import annotations

import ast
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parent.parent
EXAMPLES = "examples.md"
_CODE_OR_LINK = re.compile(r"^```.*?^```|`[^`\n]*`|\]\((?!\w+:|#)([^)#\s]+)", re.DOTALL | re.MULTILINE)
_LANGUAGES = {".py": "python", ".c": "c", ".cc": "cpp", ".h": "cpp", ".rs": "rust", ".lua": "lua", ".toml": "toml"}
_LANGUAGES |= {".java": "java"}


def page_of(path: str) -> str:
    """Both are relative: a path to the repository, and a page to the site."""
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    return {"README.md": "index.md", "examples": EXAMPLES}.get(path, f"source/{path}.md")


def linked_paths(markdown: str, path: str) -> Iterator[str]:
    return (_target(match, path) for match in _CODE_OR_LINK.finditer(markdown) if match[1])


def with_site_links(markdown: str, path: str) -> str:
    def relinked(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        return "](" + posixpath.relpath(page_of(_target(match, path)), posixpath.dirname(page_of(path)) or ".")

    return _CODE_OR_LINK.sub(relinked, markdown)


def _target(link: re.Match[str], path: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), link[1]))


def files_in(folder: str) -> list[str]:
    found = (path for path in (ROOT / folder).rglob("*") if path.suffix in _LANGUAGES)
    return sorted((str(path.relative_to(ROOT)) for path in found), key=lambda path: (path.count("/"), path))


def source_page(path: str) -> str:
    if (ROOT / path).is_dir():
        return f"# {path}\n\n{_table(files_in(path), posixpath.dirname(page_of(path)))}"
    text = (ROOT / path).read_text("utf-8")
    if path.endswith(".md"):
        return with_site_links(text, path)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"# {path}\n\n{fence}{_LANGUAGES.get(Path(path).suffix, 'text')}\n{text}\n{fence}\n"


def examples_page() -> str:
    return f"# Examples\n\nEach is a short program in `examples/`.\n\n{_table(files_in('examples'), '.')}"


def _table(paths: list[str], folder: str) -> str:
    rows = (
        f"| [{path.partition('/')[2]}]({posixpath.relpath(page_of(path), folder)}) | {_summary(path)} |"
        for path in paths
    )
    return "\n".join(["| File | What it does |", "|---|---|", *rows])


def _summary(path: str) -> str:
    """The first sentence of its docstring or its opening comment."""
    text = (ROOT / path).read_text("utf-8")
    if path.endswith(".py"):
        head = ast.get_docstring(ast.parse(text)) or ""
    else:
        head = comment[1] if (comment := re.match(r"(?://[/!]?|/\*|--|#) (.*)", text)) else ""
    sentence = re.split(r"(?<=\.)\s", " ".join(head.split()))[0].removesuffix("*/")
    return sentence.replace("<", "&lt;").replace("|", "\\|")
