"""What a misspelt name may have been meant to be."""

from __future__ import annotations

from collections.abc import Iterable

_MOST = 3
_LEAST_SIMILARITY = 0.75
_NEARLY_AS_GOOD = 0.03


def did_you_mean(name: str, paths: Iterable[str]) -> str:
    """A question for the end of an error, or nothing. Only a path's last name counts, without case or underscores."""
    from difflib import SequenceMatcher

    matcher = SequenceMatcher(b=_letters(name))
    scores: dict[str, float] = {}
    for path in paths:
        matcher.set_seq1(_letters(path.rpartition(".")[2]))
        if all(
            ratio() >= _LEAST_SIMILARITY for ratio in (matcher.real_quick_ratio, matcher.quick_ratio, matcher.ratio)
        ):
            # Two letters that have changed places cost less than a missing one.
            scores[path] = matcher.ratio() + matcher.quick_ratio()
    best = sorted(scores, key=lambda path: (-scores[path], path.count("."), path))[:_MOST]
    close = [path for path in best if scores[path] >= scores[best[0]] - _NEARLY_AS_GOOD]
    return f" Did you mean {' or '.join(close)}?" if close else ""


def _letters(name: str) -> str:
    return name.replace("_", "").lower()
