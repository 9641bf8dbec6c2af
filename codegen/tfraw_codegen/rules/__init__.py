"""Rules: what headers cannot say. `docs/rules.md` describes the format."""
