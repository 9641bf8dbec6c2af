"""Every name and signature of the release's default build is still there. `make release-snapshot` writes the list."""

import lzma
from pathlib import Path

import pytest

from support import run

HERE = Path(__file__).parent
KINDS = (
    "c-function",
    "c-type",
    "c-constant",
    "c-header",
    "python-name",
    "python-class",
    "python-enum",
    "python-parameter",
    "stub-parameter",
)


@pytest.fixture(scope="module")
def promised():
    return lzma.decompress((HERE / "snapshot.txt.xz").read_bytes()).decode().splitlines()


@pytest.fixture(scope="module")
def actual(same_tensorflow):
    return set(run(HERE / "facts.py", poisoned=False).stdout.splitlines())


def test_every_kind_of_promise_is_checked(promised):
    assert {fact.partition(" ")[0] for fact in promised} == set(KINDS)


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_is_lost(kind, promised, actual):
    lost = [fact for fact in promised if fact.startswith(f"{kind} ") and fact not in actual]
    count = len(lost)
    assert count == 0, "\n".join(["No longer true, among others:", *lost[:: count // 40 + 1]])
