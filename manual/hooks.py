"""What MkDocs calls while it builds the site."""

from __future__ import annotations

import json
import posixpath
import re
from pathlib import Path
from typing import Any

from mkdocs.plugins import event_priority
from mkdocs.structure.files import File, InclusionLevel

from manual import reference, sources
from manual.pages import title_of
from tfraw_ffi.locate import find_build

_FRAME = f"{reference.FOLDER}/frame"
_FRAME_TEXT = f"---\nhide: [navigation, toc]\nsearch: {{exclude: true}}\n---\n# {reference.TITLE}\n\n{reference.BODY}\n"
_REFERENCE_MARK = re.compile(r"<!-- reference: tfraw\.?([\w.]*) -->")


def on_files(files: Any, config: Any) -> None:
    def add(page: str, text: str) -> None:
        files.append(File.generated(config, page, content=text, inclusion=InclusionLevel.NOT_IN_NAV))

    texts = {f"docs/{file.src_uri}": file.content_string for file in files.documentation_pages()}
    texts["README.md"] = (sources.ROOT / "README.md").read_text("utf-8")
    linked = {target for path, text in texts.items() for target in sources.linked_paths(text, path)}
    linked = {path for path in linked | {"examples"} if not path.startswith("docs/") and path != "README.md"}
    for path in sorted(linked.union(*map(sources.files_in, linked)) - {"examples"}):
        add(sources.page_of(path), sources.source_page(path))
    add("index.md", sources.with_site_links(texts["README.md"], "README.md"))
    add(sources.EXAMPLES, sources.examples_page())
    add("site.css", (sources.ROOT / "manual/site.css").read_text("utf-8"))
    add(f"{_FRAME}.md", _FRAME_TEXT)


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    def link(mark: re.Match[str]) -> str:
        target = posixpath.relpath(reference.link_to(mark[1]), posixpath.dirname(page.url) or ".")
        title = title_of(mark[1])
        return f'<a href="{target}">All of <code>{title}</code></a>, in TensorFlow {find_build().tensorflow_version}.'

    if page.file.generated_by:
        return markdown
    return _REFERENCE_MARK.sub(link, sources.with_site_links(markdown, f"docs/{page.file.src_uri}"))


@event_priority(-100)  # After the search plugin has written its index.
def on_post_build(config: Any) -> None:
    site, pages = Path(config.site_dir), reference.all_pages()
    frame = site / f"{_FRAME}.html"
    reference.write(pages, frame.read_text("utf-8"), site)
    frame.unlink()
    path = site / "search/search_index.json"
    index = json.loads(path.read_bytes())
    index["docs"] += reference.search_entries(pages)
    path.write_text(json.dumps(index, separators=(",", ":")))
