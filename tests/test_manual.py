"""The code in the README and the manual runs as printed, and their links lead somewhere."""

import os
import re
import subprocess
import sys

import pytest

from support import ROOT, is_before, run_script
from tfraw_codegen.rules import model

TUTORIAL = ROOT / "docs/tutorial.md"
GLOSSARY = ROOT / "codegen/tfraw_codegen/data/rules/README.md"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", GLOSSARY, *sorted((ROOT / "docs").rglob("*.md"))]
LAST_LINE = "print('reached the end')\n"
ENV = {"TF_ENABLE_ONEDNN_OPTS": "0"} if is_before("2.17") else {}  # See "What differs" in docs/versions.md.


def blocks_of(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def assert_shown(page, printed):
    shown = [*blocks_of(page, "output"), "reached the end\n"]
    assert re.search(".*".join(map(re.escape, shown)), printed, re.DOTALL), printed


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks_of(page, "python") and page != TUTORIAL], ids=lambda page: page.name
)
def test_code(page, tmp_path):
    """A page's blocks continue one another."""
    assert_shown(page, run_script("\n".join([*blocks_of(page, "python"), LAST_LINE]), cwd=tmp_path, env=ENV))


def test_the_tutorial_can_be_pasted_at_the_prompt(tmp_path):
    """The prompt needs a blank line after a compound statement, has no source for a function, and survives errors."""
    pasted = "\n".join([*blocks_of(TUTORIAL, "python"), LAST_LINE])
    command = [sys.executable, "-i", "-q"]
    env = os.environ | ENV | {"TF_CPP_MIN_LOG_LEVEL": "2", "PYTHONSTARTUP": ""}
    done = subprocess.run(command, input=pasted, capture_output=True, text=True, cwd=tmp_path, env=env, timeout=300)
    assert done.returncode == 0 and not re.search("Traceback|Error|AutoGraph", done.stderr), done.stderr
    assert_shown(TUTORIAL, done.stdout)


def test_the_glossary_has_every_rule_key():
    kinds = (model.ClassRule, model.MemberRule, model.TemplateRule, model.AddRule, model.Surface)
    keys = {key for kind in kinds for key in kind.__struct_encode_fields__} - {"origin"}
    glossary = GLOSSARY.read_text()
    assert [key for key in sorted(keys) if f"`{key}`" not in glossary] == []


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).strip().lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    def leads_somewhere(path, anchor):
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors_of(target))

    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text()))
    assert [link for link in links if not leads_somewhere(*link)] == []
