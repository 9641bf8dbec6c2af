"""The seven single calls, as each binding spells them."""

from __future__ import annotations

from typing import Any

from bench.timing import Job, statement

CALLS = {
    "field get": "params.step_id",
    "field set": "params.step_id = 7",
    "object argument": "shape.IsSameSize(other)",
    "string argument": "library.Contains('x')",
    "borrowed result": "tensor.shape()",
    "owned result": "tensor.Slice(0, 1)",
    "overloaded method": "node.input(0)",
}
TFRAW_CALLS = CALLS | {"field get": "params.step_id()", "field set": "params.step_id(7)"}


def peer_jobs(binding: Any) -> dict[str, Job]:
    """`binding` has the functions of members.h."""
    objects = {name: getattr(binding, f"new_{name}")() for name in ("params", "shape", "library", "tensor", "node")}
    return jobs(CALLS, objects | {"other": binding.new_shape()})


def jobs(calls: dict[str, str], objects: dict[str, Any]) -> dict[str, Job]:
    """Checks first that the calls do what they should."""
    exec(calls["field set"], objects.copy())
    expected = {"field get": 7, "object argument": True, "string argument": False, "overloaded method": "x"}
    for name, value in expected.items():
        assert eval(calls[name], objects.copy()) == value, name
    assert objects["tensor"].shape().IsSameSize(objects["shape"])
    assert not objects["tensor"].Slice(0, 1).shape().IsSameSize(objects["shape"])
    return {name: statement(source, objects) for name, source in calls.items()}
