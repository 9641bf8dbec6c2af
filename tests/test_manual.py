"""The code in the README and the manual runs as printed, and their links lead somewhere."""

import re

import pytest

from support import ROOT, run_script

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def python_of(page):
    """A page's blocks continue one another."""
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE))


@pytest.mark.parametrize("page", [page for page in PAGES if python_of(page)], ids=lambda page: page.name)
def test_code(page, tmp_path):
    assert run_script(f"{python_of(page)}\nprint('reached the end')", cwd=tmp_path).endswith("reached the end\n")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", re.sub(r"`+[^`]*`+", "", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []
