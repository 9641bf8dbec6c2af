"""Looks at the Python code that has made the running call."""

from __future__ import annotations

import dis
import functools
import sys
from types import CodeType, FrameType

_ENGINE = ("tfraw._engine.", "tfraw_ffi.", "tfraw.mixins.writers")


def calling_frame() -> FrameType:
    frame = sys._getframe()
    while frame.f_back and str(frame.f_globals.get("__name__")).startswith(_ENGINE):
        frame = frame.f_back
    return frame


def discards_result(frame: FrameType, name: str) -> bool:
    """Whether the frame is at a statement that only calls something of this name. False if in doubt."""
    return _discarded_calls(frame.f_code).get(frame.f_lasti) == name


def is_discarding(frame: FrameType) -> bool:
    return frame.f_lasti in _discarded_calls(frame.f_code)


@functools.lru_cache(maxsize=256)
def _discarded_calls(code: CodeType) -> dict[int, str]:
    """The callee's name, by each offset at which the code can be while that runs."""
    instructions, found = list(dis.get_instructions(code)), {}
    for index, instruction in enumerate(instructions[1:], 1):
        call = instructions[index - 1]
        if (
            instruction.opname == "POP_TOP"
            and call.opname.startswith("CALL")
            and (name := _callee(instructions, index))
        ):
            found.update(dict.fromkeys(range(call.offset, instruction.offset), name))
    return found


def _callee(instructions: list[dis.Instruction], end: int) -> str | None:
    """The name tells `f(x)` from `results.extend(map(f, xs))`, in which `f` also runs during a discarded call."""
    depth = 1  # Of the stack, after the instruction.
    for index in range(end - 1, -1, -1):
        instruction = instructions[index]
        if instruction.opcode in (*dis.hasjrel, *dis.hasjabs):
            break
        # A callee and its receiver take two places, with the arguments above them.
        if depth <= 2 and instruction.opname.startswith("LOAD_") and instruction.opname != "LOAD_CONST":
            return str(instruction.argval)
        depth -= dis.stack_effect(instruction.opcode, instruction.arg)
    return None
