"""`tfraw check --header` without a listing."""

import json

import pytest

from support import run_tfraw

HEADER = """
namespace my {
inline int twice(int x = 1) { return 2 * x; }
int defined_nowhere(int x = 1);
template <class T> T same(T x) { return x; }
}
"""


@pytest.mark.long
def test_it_gives_each_reason_and_strict_fails(tmp_path):
    """Of the default build's headers, only one that is named counts."""
    (tmp_path / "my.h").write_text(HEADER)
    headers = ["--header", "tensorflow/c/tf_status.h", tmp_path / "my.h"]
    found = json.loads(run_tfraw("check", "--json", *headers, check=True).stdout)
    kinds = {member["python"]: member["kind"] for member in found["not_callable"]}
    assert kinds == {"my.defined_nowhere": "not exported", "my.same": "template"}
    assert found["headers"][0] == "tensorflow/c/tf_status.h" and 5 < found["callable"] < 40
    done = run_tfraw("check", "--strict", *headers)
    assert done.returncode == 1 and f"2 of {found['callable'] + 2} members would not be callable" in done.stderr
    assert "no library exports" in done.stdout and f"{found['callable']} callable" in done.stdout


def test_it_needs_a_listing_or_a_header():
    done = run_tfraw("check")
    assert done.returncode == 1 and "--header" in done.stderr and "Traceback" not in done.stderr
