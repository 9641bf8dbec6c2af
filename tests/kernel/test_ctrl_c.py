"""Ctrl-C ends a call that waits or loops, and takes nothing from a queue."""

from support import run_script


def test_ctrl_c_ends_a_wait():
    script = """
        import os, signal, threading
        import tfraw
        from tfraw import FunctionDef, Kernel

        def interrupt(call):
            # It goes on sending, since a signal may come just before the call has begun.
            def send():
                while not ended.wait(0.2):
                    os.kill(os.getpid(), signal.SIGINT)
                    ended.wait(2)

            ended = threading.Event()
            try:
                threading.Thread(target=send).start()
                call()
            except KeyboardInterrupt:
                ended.set()

        signal.signal(signal.SIGINT, signal.default_int_handler)
        area, items = dict(dtypes=["int32"], shared_name="a"), dict(component_types=["int32"])
        queue = Kernel("FIFOQueueV2", **items)()
        dequeue, enqueue = Kernel("QueueDequeueV2", **items), Kernel("QueueEnqueueV2")
        for take, put in [
            (Kernel("Unstage", **area), Kernel("Stage", shared_name="a")),
            (lambda: dequeue(queue), lambda values: enqueue(queue, values)),
        ]:
            interrupt(take)
            put([10]), put([20])
            print(take()[0].item(), take()[0].item())

        same = FunctionDef.from_text('''
            signature { name: "Same" input_arg { name: "x" type: DT_BOOL } output_arg { name: "y" type: DT_BOOL } }
            ret { key: "y" value: "x" }''')
        loop = Kernel("While", cond=same, body=same)
        interrupt(lambda: loop([True]))
        print(loop([False])[0].item())

        # A handler that does not raise leaves the call alone.
        signal.signal(signal.SIGINT, lambda *_: None)
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
        threading.Timer(0.4, enqueue, (queue, [30])).start()
        print(dequeue(queue)[0].item())
    """
    assert run_script(script).split() == ["10", "20", "10", "20", "False", "30"]


ALARM = """
    import signal, time
    import numpy as np
    import tfraw
    from tfraw import Kernel

    def on_alarm(*_):
        raise TimeoutError

    def interrupt(call, *inputs):
        signal.signal(signal.SIGALRM, on_alarm)
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        try:
            call(*inputs)
        except TimeoutError:
            return
        raise AssertionError("the call has returned")
"""


def test_any_handler_that_raises_ends_a_wait_and_loses_nothing():
    script = """
    items, area = dict(component_types=["int32"]), dict(dtypes=["int32"], shared_name="m")
    queue, enqueue = Kernel("FIFOQueueV2", shapes=[[]], **items)(), Kernel("QueueEnqueueV2")
    interrupt(Kernel("QueueDequeueV2", **items), queue)
    enqueue(queue, [1])
    interrupt(Kernel("QueueDequeueManyV2", **items), queue, 3)
    enqueue(queue, [2]), enqueue(queue, [3])
    print(Kernel("QueueDequeueV2", **items)(queue)[0].item())
    print(*Kernel("QueueDequeueManyV2", **items)(queue, 2)[0].numpy())

    put, take = Kernel("MapStage", **area), Kernel("MapUnstage", **area)
    put(np.int64(1), [0], [10])
    interrupt(take, np.int64(2), [0])
    first = Kernel("MapUnstageNoKey", **area)([0])[1].item()
    put(np.int64(2), [0], [20])
    print(take(np.int64(2), [0])[0].item(), first)
    """
    assert run_script(ALARM + script).split() == ["1", "2", "3", "20", "10"]


def test_an_interruption_cancels_an_asynchronous_kernel():
    script = """
    import asyncio, threading

    cancelled = threading.Event()

    async def nap(x):
        try:
            await asyncio.sleep(float(x))
        except asyncio.CancelledError:
            cancelled.set()
            raise
        return x

    tfraw.register_op("Nap", inputs=["x: float"], outputs=["y: float"], kernel=nap)
    Kernel("Nap")(0.0)
    interrupt(Kernel("Nap"), 1000.0)
    print(cancelled.wait(30), Kernel("Nap")(0.0).item())
    """
    assert run_script(ALARM + script).split() == ["True", "0.0"]


def test_an_element_that_comes_after_the_signal_goes_to_the_next_call():
    script = """
    elements = dict(output_types=["int64"], output_shapes=[[]])
    dataset = Kernel("SleepDataset", **elements)(Kernel("RangeDataset", **elements)(0, 9, 1), 600_000)
    iterator, take = Kernel("AnonymousIteratorV3", **elements)(), Kernel("IteratorGetNext", **elements)
    Kernel("MakeIterator")(dataset, iterator)
    print(take(iterator)[0].item())
    interrupt(take, iterator)
    print(take(iterator)[0].item())
    """
    assert run_script(ALARM + script).split() == ["0", "1"]
