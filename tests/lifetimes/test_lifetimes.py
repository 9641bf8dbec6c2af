"""What shows only in a whole process: how it ends, and what it leaves behind."""

import signal

from support import before, run, run_script


def test_exit_with_objects_cycles_and_running_threads():
    script = """
        import threading, numpy as np, tfraw

        class Holder(tfraw.Tensor):
            pass

        cycle = Holder(tfraw.DT_FLOAT, [100])
        cycle.itself, cycle.view, cycle.shape_view = cycle, cycle.numpy(), cycle.shape()
        shared = tfraw.Tensor.from_numpy(cycle.view, copy=False)
        params = tfraw.OpKernelContext.Params().inputs([tfraw.TensorValue(shared)])
        node = tfraw.GraphDef.from_text("node {}").node(0)
        add, started = tfraw.Kernel("AddV2"), threading.Event()

        def forever():
            while True:
                add(tfraw.Tensor.from_numpy(cycle.view, copy=False), shared)
                started.set()

        threading.Thread(target=forever, daemon=True).start()
        print(started.wait(60))
    """
    assert run_script(script, timeout=100).strip() == "True"


def test_many_rounds_leave_nothing_behind():
    script = """
        import numpy as np, tfraw

        array = tfraw.Tensor.from_value(np.ones(16)).numpy()

        def after(rounds):
            for _ in range(rounds):
                tensor = tfraw.Tensor.from_numpy(array, copy=False)
                tensor.shape(), tfraw.Tensor.from_numpy(array, copy=True).numpy()
                tfraw.GraphDef().add_node().set_name("a name too long to be stored in line")
                tfraw.Status(3, "wrong").message()
            del tensor
            resident_pages = int(open("/proc/self/statm").read().split()[1])
            return tfraw.Pointer.totalCount(), resident_pages * 4096

        (count, memory), (later_count, later_memory) = after(2000), after(100_000)
        print(later_count - count, later_memory - memory)
    """
    objects, grown = map(int, run_script(script).split())
    assert objects == 0
    assert grown < 1_000_000  # One smallest allocation a round would be 3,200,000.


@before("2.23.dev0", "this kernel gives a status")
def test_a_check_under_tensorflows_own_python_still_aborts():
    script = "import tfraw; tfraw.Tensor(); import tensorflow as tf; tf.raw_ops.LSTMBlockCell(**dict.fromkeys(%r, 1.0))"
    ended = run("-c", script % ["x", "cs_prev", "h_prev", "w", "wci", "wcf", "wco", "b"], check=False)
    assert ended.returncode == -signal.SIGABRT
    assert "Check failed" in ended.stderr


@before("2.23.dev0", "this kernel gives a status")
def test_a_check_is_not_unwound_through_a_run_that_other_threads_share():
    script = """if True:
        import tfraw
        scope, output, graph = tfraw.Scope.NewRootScope(), tfraw.Output(), tfraw.GraphDef()
        x = tfraw.ops.Placeholder(scope, tfraw.DT_FLOAT).asOutput()
        tfraw.CreateOutputWithScope("LSTMBlockCell", [x] * 8, scope, output).check()
        scope.ToGraphDef(graph).check()
        options = tfraw.SessionOptions()
        options.config().set_inter_op_parallelism_threads(-1)  # So the kernel runs on the caller's thread.
        session = tfraw.NewSession(options)
        session.Create(graph).check()
        session.Run([(x.name(), tfraw.Tensor(1.0))], [output.name()], [], []).check()
    """
    ended = run("-c", script, check=False)
    assert ended.returncode == -signal.SIGABRT and "Check failed" in ended.stderr
