"""Names that generated code and the runtime must spell alike."""

import functools


@functools.cache
def ref_slot(key: str, writing: bool) -> str:
    """The attribute that gives a wrapper's Ref as the class `key`. Only wrappers that can stand for it have one."""
    return f"_{'m' if writing else 'c'}_{key.replace('.', '_')}"
