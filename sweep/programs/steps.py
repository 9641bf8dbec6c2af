"""A program is a list of steps, each a line of plain Python, and prints as a standalone script."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence
from typing import Literal, NamedTuple

from sweep.programs import disturbances

Role = Literal["setup", "call", "read", "release"]
# "refused": by Python, before C++. "raised": by C++ or a guard. "": it never came back.
Result = Literal["returned", "raised", "refused", ""]


class Step(NamedTuple):
    source: str
    role: Role = "call"
    member: str = ""  # What a failure here is filed under.
    is_valid: bool = False  # The program knows that this must not raise.
    result: Result = ""
    error: str = ""


_VARIABLE = re.compile(r"\b(?:v|copy|scope)\d+\b")

_FLOAT = "attr { key: 'T' value { type: DT_FLOAT } }"
_FEED = "op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } }"
_NOTE = "attr { key: '_note' value { s: 'a note that is too long for a small string' } }"
_ADD = f"name: 'sum' op: 'AddV2' input: ['x', 'y'] {_FLOAT} {_NOTE}"
_GRAPH = (
    f"node {{ name: 'x' {_FEED} }} node {{ name: 'y' {_FEED} }} node {{ {_ADD} }} "
    f"node {{ name: 'square' op: 'Square' input: 'sum' {_FLOAT} }}"
)
_FUNCTION = (
    "signature { name: 'f' input_arg { name: 'a' type: DT_FLOAT } output_arg { name: 'b' type: DT_FLOAT } } "
    f"node_def {{ name: 'n' op: 'Square' input: 'a' {_FLOAT} }} ret {{ key: 'b' value: 'n:y:0' }}"
)
_CALLER = f"{_GRAPH} node {{ name: 'call' op: 'f' input: 'x' }} library {{ function {{ {_FUNCTION} }} }}"
_TEXTS = {"ADD": _ADD, "GRAPH": _GRAPH, "FUNCTION": _FUNCTION, "CALLER": _CALLER}

# Bytes of 0xa5, as they print in strings, text messages, integers and floats. New memory is filled with 0x5a, which
# counts only in a 64-bit integer: a tensor of the other types that programs make may be uninitialised by design.
_SOUND = r'''
def sound(value):
    """The value as text. Fails if it holds the bytes that overwrite freed memory."""
    text = ascii(value)
    freed = r"(\\+(xa5|udca5|245)){4}|1515870811|2779096485|651061555542690057|1193612851828265|-2\.87351|-2\.498335"
    assert not re.search(freed, text), text[:200]
    return text
'''

_SUBCLASSES = {
    "OwnAllocator": """
class OwnAllocator(tfraw.Allocator):
    def Name(self): return "own"
    def AllocateRaw(self, alignment, size): return tfraw.BytePointer(size + 1)
    def DeallocateRaw(self, memory): pass
""",
    "OwnWrapper": """
class OwnWrapper(tfraw.AllocatorWrapper):
    def Name(self): return "own " + super().Name()
""",
    "OwnResource": """
class OwnResource(tfraw.ResourceBase):
    def __init__(self):
        super().__init__()
        self.describe = tfraw.VoidToStringFn(lambda: type(self).__name__)
    def DebugString(self): return self.describe()
""",
    "OwnFactory": """
class OwnFactory(tfraw.AllocatorFactory):
    def CreateAllocator(self): return tfraw.AllocatorWrapper(tfraw.cpu_allocator())
    def CreateSubAllocator(self, node): return None
""",
}

# What a step may use, by name. A script gets only those that it mentions.
DEFINITIONS = {
    **{module: f"import {module}" for module in ("contextlib", "copy", "gc", "pickle", "re")},
    "np": "import numpy as np",
    "tfraw": "import tfraw",
    "TASK": 'TASK = "/job:localhost/replica:0/task:0"',
    **{name: f'{name} = "{text}"' for name, text in _TEXTS.items()},
    "kept": "kept = []",
    "sound": _SOUND,
    **_SUBCLASSES,
    **disturbances.DEFINITIONS,
}


def connected(steps: Sequence[Step]) -> list[Step]:
    """The steps that share a variable with the last one, directly or through others."""
    uses = [set(_VARIABLE.findall(step.source)) for step in steps]
    names = set(uses[-1])
    while more := {name for used in uses if used & names for name in used} - names:
        names |= more
    return [step for step, used in zip(steps, uses, strict=True) if used & names or step is steps[-1]]


def runnable(steps: Sequence[Step]) -> list[Step]:
    """Without the steps that use a variable which nothing assigns any more."""
    assigned: set[str] = set()
    kept = []
    for step in steps:
        own = set(re.findall(r"(\w+) = ", step.source))
        if set(_VARIABLE.findall(step.source)) <= assigned | own:
            assigned |= own
            kept.append(step)
    return kept


def _guarded(step: Step) -> str:
    if step.result in ("raised", "refused"):
        return f"with contextlib.suppress(Exception):\n{textwrap.indent(step.source, '    ')}"
    return step.source


def script(steps: Sequence[Step], heading: str = "") -> str:
    body = "\n".join(map(_guarded, steps))
    words = set(re.findall(r"\w+", body))
    if "sound" in words:
        words.add("re")
    if not words.isdisjoint(_SUBCLASSES):
        words.add("tfraw")
    comments = [f"# {line}" for line in heading.splitlines()]
    return "\n".join([*comments, *(text for name, text in DEFINITIONS.items() if name in words), "", body, ""])
