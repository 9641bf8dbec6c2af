"""Callables for the `std::function` fields and parameters of the runtime."""

import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfraw

X = np.array([1, 2], np.float32)
FUNCTION = """
    signature {{ name: "f" input_arg {{ name: "x" type: DT_FLOAT }} output_arg {{ name: "y" type: DT_FLOAT }} }}
    node_def {{ name: "n" op: "{op}" input: "x" attr {{ key: "T" value {{ type: DT_FLOAT }} }} }}
    ret {{ key: "y" value: "n:y:0" }}
"""


class Function:
    """A function of one op, whose executor hands its work to `runner`."""

    def __init__(self, op, runner):
        device = tfraw.DeviceFactory.NewDevice("CPU", tfraw.SessionOptions(), "/job:localhost/replica:0/task:0")
        name = device.name()
        library = tfraw.FunctionLibraryDefinition(tfraw.OpRegistry.Global(), tfraw.FunctionDefLibrary())
        library.AddFunctionDef(tfraw.FunctionDef.from_text(FUNCTION.format(op=op))).check()
        process = tfraw.ProcessFunctionLibraryRuntime(
            tfraw.StaticDeviceMgr(device), tfraw.Env.Default(), None, 0, library, tfraw.OptimizerOptions()
        )
        self.runtime, self.handle = process.GetFLR(name), np.zeros(1, np.uint64)
        self.runtime.Instantiate("f", tfraw.AttrSlice(), self.handle).check()
        self.options, self.outputs = tfraw.FunctionLibraryRuntime.Options().runner(runner), tfraw.TensorVector()

    def start(self, done):
        outputs = self.outputs
        self.runtime.Run(self.options, int(self.handle[0]), [X], outputs, lambda status: done(status, outputs))


def test_a_runner_and_a_done_callback_on_pythons_threads():
    results, finished = [], threading.Event()

    def done(status, outputs):
        results.append((status.ok(), np.asarray(outputs[0]).tolist(), threading.current_thread().name))
        finished.set()

    with ThreadPoolExecutor(1, "mine") as pool:
        function = Function("Neg", pool.submit)
        function.start(done)
        assert finished.wait(60)
    assert results == [(True, [-1, -2], "mine_0")]


def test_a_runner_that_raises_does_not_hang_the_function(monkeypatch):
    def runner(work):
        raise OSError("no thread")

    results, further = [], []
    monkeypatch.setattr(sys, "unraisablehook", lambda event: further.append(type(event.exc_value)))
    with pytest.raises(OSError, match="no thread"):
        Function("Neg", runner).start(lambda status, outputs: results.append(np.asarray(outputs[0]).tolist()))
    assert (results, set(further)) == ([[-1, -2]], {OSError})


def test_done_is_called_when_a_python_kernel_fails():
    tfraw.register_op("CallbacksFailing", inputs="x: T", outputs="y: T", attrs="T: type", kernel=lambda x: x[9])
    messages = []
    with pytest.raises(IndexError, match="9"):
        Function("CallbacksFailing", lambda work: work()).start(lambda status, _: messages.append(status.message()))
    assert [message.startswith("IndexError") for message in messages] == [True]


def test_params_hold_their_functions_and_no_longer():
    calls = []

    def runner(work):
        calls.append("runner")
        work()

    class Increment(tfraw.Fn):
        def call(self):
            calls.append("increment")

    increment = Increment()
    params = tfraw.OpKernelContext.Params().runner(runner).inc_num_deferred_ops_function(increment)
    watched = [weakref.ref(runner), weakref.ref(increment)]
    del runner, increment
    params.runner()(params.inc_num_deferred_ops_function())
    assert calls == ["runner", "increment"]
    del params
    assert [reference() for reference in watched] == [None, None]


def test_each_thread_gets_the_exceptions_of_its_own_parallel_for(monkeypatch):
    pool = tfraw.thread.ThreadPool(tfraw.Env.Default(), "shards", 2)
    monkeypatch.setattr(sys, "unraisablehook", lambda event: None)

    def caught_by(number):
        def work(first, end):
            if number % 2 and end == 8:
                raise KeyError(number)

        try:
            pool.ParallelFor(8, 10**9, work)
        except KeyError as error:
            return error.args[0]

    with ThreadPoolExecutor(4) as callers:
        assert list(callers.map(caught_by, range(200))) == [n if n % 2 else None for n in range(200)]


def test_a_callback_of_another_language_fails_the_call():
    from tfraw.raw import ffi, lib

    @ffi.callback("void(void*, tfraw_error**)")
    def failing(context, error):
        error[0] = lib.tfraw_error_new(lib.TFRAW_ERROR_STATUS, 15, b"from C", 6)

    function = tfraw.Fn.from_address(lib.tfraw_Fn__new__callback(failing, ffi.NULL, ffi.NULL, ffi.NULL), owned=True)
    with pytest.raises(tfraw.StatusError, match="from C") as caught:
        function()
    assert caught.value.code == 15
