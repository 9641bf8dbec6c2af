from tfraw._engine.generated import Generated

__all__ = ["Generated"]
