"""Allocators and tensor buffers written in Python."""

import gc
import sys
import weakref

import numpy as np
import pytest

import tfraw
from support import EXAMPLES, run_example, run_script
from tfraw import DT_FLOAT, Tensor


class Heap(tfraw.Allocator):
    """Gives memory that only the allocation keeps alive."""

    def __init__(self, log):
        super().__init__()
        self.log = log

    def Name(self):
        return "heap"

    def AllocateRaw(self, alignment, num_bytes):
        self.log.append(num_bytes)
        return tfraw.BytePointer(num_bytes)

    def DeallocateRaw(self, pointer):
        self.log.append("free")


class Passing(tfraw.AllocatorWrapper):
    def __init__(self, log):
        super().__init__(Heap(log))

    def Name(self):
        return f"passing {super().Name()}"


def hold_only_in_cpp(tensor):
    """Copies the tensor through the C ABI, so that Python knows nothing of the copy."""
    store = tfraw.TensorVector()
    tfraw.raw.lib.tfraw_TensorVector__push_back__Tensor_cref(
        tfraw.raw.ffi.cast("void *", store.address()),
        tfraw.raw.ffi.cast("void *", tensor.address()),
        tfraw.raw.ffi.NULL,
    )
    return store


@pytest.mark.parametrize("make", [Heap, Passing])
@pytest.mark.parametrize("closed", [False, True])
def test_an_allocator_outlives_copies_that_only_cpp_knows_of(make, closed):
    log = []
    allocator = make(log)
    tensor, watched = Tensor(allocator, DT_FLOAT, [3]), weakref.ref(allocator)
    np.asarray(tensor)[:] = [1, 2, 3]
    store = hold_only_in_cpp(tensor)
    if closed:
        allocator.close()
    del tensor, allocator
    gc.collect()
    assert (np.asarray(store[0]).tolist(), log) == ([1, 2, 3], [12])
    assert watched().Name().endswith("heap")
    del store
    assert (log, watched()) == ([12, "free"], None)


def test_super_reaches_the_wrapped_allocator_and_cpp_hands_back_the_instance():
    class Counting(tfraw.AllocatorWrapper):
        total = 0

        def AllocateRaw(self, alignment, num_bytes):
            self.total += num_bytes
            return super().AllocateRaw(alignment, num_bytes)

    counting = Counting(tfraw.cpu_allocator())
    np.asarray(Tensor(counting, DT_FLOAT, [5]))[:] = 1
    assert counting.total == 20
    assert tfraw.AllocatorWrapper(counting).wrapped() is counting


@pytest.mark.parametrize(
    ("memory", "error", "message"),
    [
        (lambda: tfraw.BytePointer(4), ValueError, "4 bytes where 400"),
        (lambda: tfraw.BytePointer(500).position(1), ValueError, "not aligned"),
        (lambda: bytes(512), TypeError, "read-only"),
        (lambda: "memory", TypeError, "buffer"),
        (lambda: 1 / 0, ZeroDivisionError, "division"),
    ],
)
def test_bad_memory_is_refused(memory, error, message):
    class Bad(Heap):
        def AllocateRaw(self, alignment, num_bytes):
            return memory()

    with pytest.raises(error, match=message):
        Tensor(Bad([]), DT_FLOAT, [100])


def test_a_failure_in_a_destructor_is_unraisable(monkeypatch):
    class Clinging(Heap):
        def DeallocateRaw(self, pointer):
            raise OSError("mine")

    reported = []
    monkeypatch.setattr(sys, "unraisablehook", lambda event: reported.append(str(event.exc_value)))
    Tensor(Clinging([]), DT_FLOAT, [1])
    assert reported == ["mine"]


def test_incomplete_allocators_fail_at_construction():
    class Nameless(tfraw.Allocator):
        pass

    class Boasting(Heap):
        def TracksAllocationSizes(self):
            return True

    with pytest.raises(TypeError, match="pure virtual Name, AllocateRaw, DeallocateRaw"):
        Nameless()
    with pytest.raises(TypeError, match="RequestedSize"):
        Boasting([])


class Buffer(tfraw.TensorBuffer):
    def __init__(self, values):
        super().__init__(tfraw.FloatPointer(values))
        self.nbytes = 4 * len(values)

    def size(self):
        return self.nbytes

    def root_buffer(self):
        return self

    def FillAllocationDescription(self, description):
        description.set_allocator_name("python")


def test_a_tensor_buffer_lasts_until_its_last_reference():
    buffer = Buffer([1.0, 2.0])
    tensor, watched = Tensor(DT_FLOAT, [2], buffer), weakref.ref(buffer)
    store = hold_only_in_cpp(tensor)
    assert tensor.SharesBufferWith(store[0])
    del buffer, tensor
    gc.collect()
    description = tfraw.TensorDescription()
    store[0].FillDescription(description)
    assert description.allocation_description().allocator_name() == "python"
    assert np.asarray(tfraw.Kernel("Neg")(store[0])).tolist() == [-1, -2]
    del store
    assert watched() is None


def test_a_failing_root_buffer_raises():
    class Rootless(Buffer):
        def root_buffer(self):
            raise LookupError("no root")

    tensor = Tensor(DT_FLOAT, [1], Rootless([1.0]))
    with pytest.raises(LookupError, match="no root"):
        tfraw.Kernel("Neg")(tensor.Slice(0, 0))


def test_registering_a_factory_wrongly_or_too_late_raises():
    output = run_script("""
        import tfraw

        class Factory(tfraw.AllocatorFactory):
            def __init__(self, create):
                super().__init__()
                self.create = create
            def CreateAllocator(self):
                return self.create()
            def CreateSubAllocator(self, numa_node):
                pass

        def attempt(name, priority, create):
            try:
                tfraw.AllocatorFactoryRegistration("test", 1, name, priority, Factory(create))
            except Exception as error:
                print(type(error).__name__, str(error)[:40])

        attempt("", 1, None)
        attempt("mine", -1, None)
        attempt("DefaultCPUAllocator", 100, None)
        attempt("mine", 500, lambda: None)
        attempt("mine", 500, lambda: {}["key"])
        print(tfraw.Tensor(tfraw.DT_FLOAT, [2]).NumElements())
        attempt("mine", 500, None)
        try:
            tfraw.MemoryByOp()
        except RuntimeError as error:
            print(str(error)[:14])
    """)
    assert output.splitlines() == [
        "ValueError an allocator factory needs a name",
        "ValueError an allocator factory's priority must not",
        "ValueError an allocator factory with this name and ",
        "ValueError the factory's CreateAllocator() gave no ",
        "KeyError 'key'",
        "2",
        "RuntimeError it is too late to register an allocator:",
        "it is too late",
    ]


@pytest.mark.example
def test_the_mmap_example():
    placed, exhausted, counts = run_example("mmap_allocator.py").splitlines()
    assert placed == "in the mapping: [11.0, 22.0, 33.0]"
    assert exhausted == "too large: kResourceExhausted"
    _, allocated, _, freed = counts.split()
    assert int(allocated) == int(freed) >= 3


def test_an_exit_while_a_daemon_thread_is_in_a_callback():
    script = """
        import threading, time, tfraw

        class Stuck(tfraw.AllocatorWrapper):
            def AllocateRaw(self, alignment, num_bytes):
                started.set()
                while True:
                    time.sleep(0.0001)

        started, stuck = threading.Event(), Stuck(tfraw.cpu_allocator())
        threading.Thread(target=tfraw.Tensor, args=(stuck, tfraw.DT_FLOAT, [3]), daemon=True).start()
        print(started.wait(60))
    """
    assert run_script(script, timeout=100) == "True\n"


@pytest.mark.example
def test_memory_by_op_and_an_exit_while_tf_data_allocates():
    output = run_script(f"""
        import runpy
        memory = runpy.run_path({str(EXAMPLES / "memory_by_op.py")!r})["memory"]
        import tensorflow as tf

        busy = iter(tf.data.Dataset.range(10**9).map(lambda x: tf.fill([1000], x), 2).prefetch(10**5))
        print("first", int(next(busy)[0]))
    """)
    header, *rows, last = (line.split() for line in output.splitlines())
    assert (header[:2], last) == (["op", "allocations"], ["first", "0"])
    (wide,) = [row for row in rows if "wide" in row[0] and row[0].endswith("MatMul")]
    total, peak, in_use = map(float, wide[2:])
    assert total >= peak >= 4 and in_use == 0
