from tfraw._engine.registry import api, resolve

__all__ = ["api", "resolve"]
