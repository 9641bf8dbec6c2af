"""Writes the reference into a site. MkDocs renders one frame, since it would take minutes over thousands of pages."""

from __future__ import annotations

import html
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

import jinja2

from manual.bound import bound_pages
from manual.pages import Page, Word, title_of
from manual.written import written_pages
from tfraw_ffi.locate import find_build
from tfraw_ffi.table import Table

FOLDER = "api"
TITLE, BODY = "TITLEOFTHEPAGE", "BODYOFTHEPAGE"  # What the frame has in their places.
_SEARCH_WEIGHT = 0.3  # The manual's own pages come first.
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def all_pages() -> list[Page]:
    written = list(written_pages())
    pages = {page.key: page for page in (*bound_pages(Table(find_build())), *written)}
    pages[""].links = {"Written in Python": [Word(page.key, page.key) for page in written]} | pages[""].links
    return list(pages.values())


def file_of(key: str) -> str:
    return f"{title_of(key)}.html"


def link_to(key: str) -> str:
    """From the root of the site."""
    return f"{FOLDER}/{quote(file_of(key))}"


def render(page: Page, keys: Collection[str]) -> str:
    parts = page.key.split(".") if page.key else []
    trail = [Word(name, ".".join(parts[: index + 1])) for index, name in enumerate(parts)]
    return _TEMPLATES.get_template("page.html").render(page=page, trail=trail, keys=keys, file_of=file_of)


def write(pages: Sequence[Page], frame: str, site: Path) -> None:
    keys = {page.key for page in pages}
    before, after = frame.split(f"<p>{BODY}</p>")
    for page in pages:
        title = html.escape(page.title)
        text = before.replace(TITLE, title) + render(page, keys) + after.replace(TITLE, title)
        (site / FOLDER / file_of(page.key)).write_text(text, "utf-8", "replace")


def search_entries(pages: Sequence[Page]) -> Iterator[dict[str, object]]:
    """The theme shows a title and a text as HTML."""
    for page in pages:
        place, name = link_to(page.key), page.key or page.title
        text = " ".join([*page.text.split()[:30], *(value for value, _ in page.values)])
        yield {"location": place, "title": html.escape(name), "text": html.escape(text), "boost": _SEARCH_WEIGHT}
        for member in dict.fromkeys(each.name for each in page.members if not each.name.startswith("_")):
            title = html.escape(f"{page.key}.{member}".lstrip("."))
            yield {"location": f"{place}#{quote(member)}", "title": title, "text": "", "boost": _SEARCH_WEIGHT}
