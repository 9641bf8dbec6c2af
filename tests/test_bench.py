"""The benchmark's arithmetic and its page. Nothing here depends on how long anything takes."""

import pytest

from support import ROOT, run


@pytest.fixture(autouse=True)
def _importable(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)


def test_rows_are_judged_round_by_round_and_written_between_the_markers(tmp_path):
    from bench import report
    from bench.results import Row, at_least, at_most

    samples = {"tfraw": [1e-6, 2e-6, 9e-6], "rival": [4e-6, 8e-6, 9e-6]}
    rows = [
        Row("met", samples, at_least("rival", 3)),
        Row("missed", samples, at_most("rival", 0.2)),
        Row("plain", {"tfraw": [3.0], "cffi path": [9.0]}),
        Row("alone", {"tfraw": [2.0]}, at_most("rival", 1), {"rival": "it is not installed"}),
    ]
    page = tmp_path / "page.md"
    page.write_text("above\n<!-- results -->\nstale\n<!-- /results -->\nbelow\n")
    report.write_page(page, rows, "chart.svg")
    lines = page.read_text("utf-8").splitlines()
    assert (lines[0], lines[-1]) == ("above", "below")
    assert "stale" not in lines
    assert "| met | 2 µs |  | rival 8 µs | 4x as fast as rival |" in lines
    assert list(map(report.line, rows)) == [
        "| met | 2 µs |  | rival 8 µs | 4x as fast as rival | at least 3x | yes |",
        "| missed | 2 µs |  | rival 8 µs | 0.25x that of rival | at most 0.2x | **no** |",
        "| plain | 3 s | 9 s |  |  |  |  |",
        "| alone | 2 s |  | rival missing |  | at most 1x | unknown |",
    ]
    assert "Missing: it is not installed." in lines


def test_a_partial_run_may_not_replace_the_page():
    finished = run("-m", "bench", "--write", "--quick", cwd=ROOT, check=False)
    assert finished.returncode == 2
    assert "needs a full run" in finished.stderr
