"""Functions of numba, ctypes and cffi, as callbacks and as kernels."""

import ctypes
import threading
from concurrent.futures import ThreadPoolExecutor

import cffi
import numba
import numpy as np
import pytest
from numba import types

import tfraw

LIBC, ffi = ctypes.CDLL(None), cffi.FFI()
ffi.cdef("int sem_post(void *); void free(void *);")
SPEC = {"inputs": ["x: double"], "outputs": ["y: double"], "shape": lambda x: x}
has_gil = ctypes.CFUNCTYPE(ctypes.c_int)(("PyGILState_Check", ctypes.pythonapi))
usleep = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint)(("usleep", LIBC))


@numba.extending.intrinsic
def as_pointer(context, address):
    return types.voidptr(address), lambda context, builder, signature, values: builder.inttoptr(
        values[0], numba.core.cgutils.voidptr_t
    )


def run_on_a_thread(function, memory):
    options = tfraw.TF_ThreadOptions()
    tfraw.TF_DefaultThreadOptions(options)
    tfraw.TF_JoinThread(tfraw.TF_StartThread(options, "native", function, memory))


@numba.cfunc("void(voidptr)")
def note_the_gil(memory):
    numba.carray(memory, 1, np.int64)[0] = 10 + has_gil()


@pytest.mark.parametrize(
    "function", [note_the_gil, note_the_gil.ctypes, ffi.cast("void(*)(void *)", note_the_gil.address)]
)
def test_a_c_function_pointer_is_called_without_the_gil(function):
    run_on_a_thread(function, seen := np.zeros(1, np.int64))
    assert seen[0] == 10


@pytest.mark.parametrize("sem_post", [LIBC.sem_post, ffi.dlopen(None).sem_post])
def test_a_function_of_a_library(sem_post):
    semaphore = np.zeros(8, np.int64)
    LIBC.sem_init(ctypes.c_void_p(semaphore.ctypes.data), 0, 0)
    run_on_a_thread(sem_post, semaphore)
    assert LIBC.sem_trywait(ctypes.c_void_p(semaphore.ctypes.data)) == 0


def test_a_std_function():
    seen = np.zeros(1000, np.int64)
    address = seen.ctypes.data

    @numba.cfunc("void(int64, int64)")
    def fill(start, end):
        for index in range(start, end):
            numba.carray(as_pointer(address), 1000, np.int64)[index] = index + 5000 * has_gil()

    tfraw.thread.ThreadPool(tfraw.Env.Default(), "native", 2).ParallelFor(1000, 10**6, fill)
    assert seen.tolist() == list(range(1000))
    assert tfraw.FreedByFunc(ctypes.CFUNCTYPE(ctypes.c_uint64)(lambda: 2**40))() == 2**40


def test_a_deallocator():
    freed = []
    free = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_size_t)(lambda data, size: freed.append((data, size)))
    ours = tfraw.Tensor.from_value(np.ones(16, np.float32)).numpy()
    for memory in (ours, tfraw.Pointer.from_address(ours.ctypes.data)):
        tensor = tfraw.TF_NewTensor(tfraw.TF_FLOAT, [16], 1, memory, 64, free, None)
        assert np.asarray(tensor).sum() == 16 and not freed
        tensor.close()
        assert freed.pop() == (ours.ctypes.data, 64)


@pytest.mark.parametrize("kind", ["void(*)(double)", "void(*)(void *, int)", "void(*)(int)"])
def test_another_signature_is_refused(kind):
    with pytest.raises(TypeError, match=r"C\+\+ calls a void\(pointer\)"):
        run_on_a_thread(ffi.cast(kind, note_the_gil.address), np.zeros(1))


@numba.njit(nogil=True)
def meet(x, flags):
    """Returns only once both threads are inside, which the GIL would prevent."""
    flags[int(x[0])] = 1
    for _ in range(20_000):
        if flags[0] and flags[1]:
            return x + 10
        usleep(1000)
    return x


def test_two_threads_are_in_a_numba_kernel_at_once():
    flags = np.zeros(2, np.int64)
    tfraw.register_op("Meet", **SPEC, kernel=lambda x: meet(x, flags))
    with ThreadPoolExecutor(2) as pool:
        assert [y.item() for y in pool.map(tfraw.Kernel("Meet"), ([0.0], [1.0]))] == [10, 11]


def test_a_cfunc_as_a_kernel():
    @numba.cfunc("int32(CPointer(float64), CPointer(float64), int64)")
    def root(x, y, count):
        for i in range(count):
            if x[i] < 0:
                return 7
            y[i] = np.sqrt(x[i]) + has_gil()
        return 0

    tfraw.register_op("Root", inputs=["x: T"], outputs=["y: T"], attrs=["T: type"], shape=lambda x: x, kernel=root)
    kernel, x = tfraw.Kernel("Root"), np.arange(6000.0).reshape(2, -1)
    np.testing.assert_array_equal(kernel(x), np.sqrt(x))
    with pytest.raises(RuntimeError, match="returned 7"):
        kernel(-x)
    with pytest.raises(TypeError, match="float64"):
        kernel(x.astype("f4"))


@pytest.mark.parametrize(("own", "other"), [("int8", "uint8"), ("uint32", "int32"), ("int64", "uint64")])
def test_a_kernel_refuses_integers_of_the_other_sign(own, other):
    @numba.cfunc(f"void(CPointer({own}), CPointer({own}))")
    def halve(x, y):
        y[0] = x[0] >> 1

    for function in (halve, ffi.cast(f"void(*)({own}_t *, {own}_t *)", halve.address)):
        tfraw.register_op("Halve", inputs="x: T", outputs="y: T", attrs="T: type", shape=lambda x: x, kernel=function)
        x = np.array(-2).astype(own)
        assert tfraw.Kernel("Halve")(x).item() == x.item() // 2
        with pytest.raises(TypeError, match=rf"takes {own}\* .* not {other}\*"):
            tfraw.Kernel("Halve")(x.astype(other))


def test_a_subclass_of_async_op_kernel_uses_its_context_on_another_thread():
    late = []

    def finish(context, done):
        context.set_output(0, tfraw.Tensor(np.cosh(context.input(0))))
        done()
        for mistake in (context.num_inputs, done):
            with pytest.raises(ValueError, match="done") as raised:
                mistake()
            late.append(raised.value)

    class Later(tfraw.AsyncOpKernel):
        def ComputeAsync(self, context, done):
            if context.input(0).item() >= 0:
                self.thread = threads[0] = threading.Timer(0.01, finish, (context, done))
                self.thread.start()

    class Factory(tfraw.kernel_factory.OpKernelFactory):
        def Create(self, construction):
            return Later(construction)

    threads = [None]
    definition = tfraw.KernelDefBuilder("Cosh").Device("CPU").Priority(9).Build()
    tfraw.kernel_factory.OpKernelRegistrar(definition, "Later", Factory())
    assert tfraw.Kernel("Cosh")(np.float64(1)).item() == np.cosh(1)
    threads[0].join()
    assert len(late) == 2
    with pytest.raises(RuntimeError, match="without calling"):
        tfraw.Kernel("Cosh")(-1.0)
