"""Keeps a resource that is written in Python in a ResourceMgr, and looks it up."""

from typing import Any

import tfraw


class Counter(tfraw.ResourceBase):
    def __init__(self) -> None:
        super().__init__()
        self.count = 0

    def DebugString(self) -> str:
        return f"counted to {self.count}"


manager: Any = tfraw.ResourceMgr()
manager.Create[Counter]("container", "steps", Counter()).check()  # The manager owns it from here.

for _ in range(3):
    found: list[Any] = [None]  # The place that C++ fills.
    manager.Lookup[Counter]("container", "steps", found).check()
    found[0].count += 1

print(manager.DebugString().split("|")[-1].strip())
manager.Delete[Counter]("container", "steps").check()
print("after deleting:", manager.Lookup[Counter]("container", "steps", [None]).code().name)
