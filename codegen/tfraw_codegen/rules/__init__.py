"""Rules: what headers cannot say. `docs/rules.md` describes the format."""

from pathlib import Path

_FOLDER = Path(__file__).parent.parent / "data" / "rules"
CPP_RULES = (_FOLDER / "cpp.toml",)
DEFAULT_RULES = (*CPP_RULES, *sorted((_FOLDER / "tensorflow").glob("*.toml")))
