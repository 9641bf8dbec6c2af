"""The code in the README and the manual runs as printed, and their links lead somewhere."""

import re

import pytest

from support import ROOT, is_before, run_script
from tfraw_codegen.rules import model

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def python_of(page):
    """A page's blocks continue one another."""
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE))


@pytest.mark.parametrize("page", [page for page in PAGES if python_of(page)], ids=lambda page: page.name)
def test_code(page, tmp_path):
    env = {"TF_ENABLE_ONEDNN_OPTS": "0"} if is_before("2.17") else {}  # See "What differs" in docs/versions.md.
    printed = run_script(f"{python_of(page)}\nprint('reached the end')", cwd=tmp_path, env=env)
    shown = re.findall(r"^```output\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    assert re.search(".*".join(map(re.escape, [*shown, "reached the end\n"])), printed, re.DOTALL), printed


def test_the_glossary_has_every_rule_key():
    kinds = (model.ClassRule, model.MemberRule, model.TemplateRule, model.AddRule, model.Surface)
    keys = {key for kind in kinds for key in kind.__struct_encode_fields__} - {"origin"}
    glossary = (ROOT / "docs/rule-keys.md").read_text()
    assert [key for key in sorted(keys) if f"`{key}`" not in glossary] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", re.sub(r"`+[^`]*`+", "", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []
