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
