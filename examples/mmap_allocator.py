"""An allocator in Python: a kernel writes its output straight into a memory mapping."""

import mmap

import numpy as np

import tfraw

SLOT = 4096


class MappedAllocator(tfraw.Allocator):
    """Hands out the pages of one mapping."""

    def __init__(self, pages: int) -> None:
        super().__init__()
        self.mapping = mmap.mmap(-1, pages * SLOT)
        self.start = tfraw.Pointer(self.mapping).address()
        self.unused = [self.start + page * SLOT for page in reversed(range(pages))]
        self.allocations = self.deallocations = 0

    def Name(self) -> str:
        return "mapped"

    def AllocateRaw(self, alignment: int, num_bytes: int) -> int | None:  # type: ignore[override]
        if num_bytes > SLOT or not self.unused:
            return None
        self.allocations += 1
        return self.unused.pop()

    def DeallocateRaw(self, pointer: tfraw.Pointer) -> None:  # type: ignore[override]
        self.deallocations += 1
        self.unused.append(pointer.address())


allocator = MappedAllocator(pages=4)


class Factory(tfraw.AllocatorFactory):
    def CreateAllocator(self) -> tfraw.Allocator:
        return allocator

    def CreateSubAllocator(self, numa_node: int) -> None:
        """Only NUMA needs one."""


# The factory with the highest priority supplies the CPU's memory. Register it before the first tensor.
tfraw.AllocatorFactoryRegistry.singleton().Register(__file__, 0, "mapped", 1000, Factory())

add = tfraw.Kernel("AddV2")
total = np.asarray(add(np.array([1, 2, 3], np.float32), np.array([10, 20, 30], np.float32)))
offset = total.ctypes.data - allocator.start
print("in the mapping:", np.frombuffer(allocator.mapping, np.float32, 3, offset).tolist())
del total

try:
    tfraw.Kernel("Fill")([SLOT], 1.0)
except tfraw.StatusError as error:
    print("too large:", tfraw.StatusCode(error.code).name)
print("allocated:", allocator.allocations, "freed:", allocator.deallocations)
