"""ScopeSession and the raw Session: results, threads, waits and forks."""

import textwrap

import numpy as np
import pytest

import tfraw
from support import run_script
from tfraw import ops


@pytest.fixture
def scope():
    return tfraw.Scope.NewRootScope()


def test_results_have_the_form_of_the_fetches(scope):
    x = ops.Placeholder(scope.WithOpName("x"), tfraw.DT_DOUBLE)
    session = tfraw.ScopeSession(scope, tfraw.ConfigProto.from_text("intra_op_parallelism_threads: 1"))
    square = ops.Square(scope.WithOpName("square"), x)
    assert session.run(square, {x: 0.1}) == np.square(0.1)

    halves = ops.Split(scope, 0, square, 2)  # After the first run.
    assert [part.tolist() for part in session.run(halves.output(), {"x": [1, 2]})] == [[1], [4]]
    assert session.run(["square:0", halves[1]], {x.output(): [3, 4]})[1] == [16]
    assert session.run({"a": "square"}, {square.operation().input(0): tfraw.Tensor.from_value(3, np.float64)}) == {
        "a": 9
    }
    assert session.run(targets=square, feeds={x: 1}) == []


def test_arrays_never_alias_the_sessions_state(scope):
    handle = ops.VarHandleOp(scope, tfraw.DT_FLOAT, [4096])
    x, constant = ops.Placeholder(scope, tfraw.DT_FLOAT), ops.Const(scope, [1.0, 2.0])
    read = ops.ReadVariableOp(scope, handle, tfraw.DT_FLOAT)
    session = tfraw.ScopeSession(scope)
    fed = np.asarray(tfraw.Tensor.from_value(np.ones(4096, np.float32)))  # Aligned, so it could be shared.
    session.run(targets=[ops.AssignVariableOp(scope, handle, x)], feeds={x: fed})
    for array in (fed, *session.run([read, constant])):
        array[:] = 0
    assert [array.sum() for array in session.run([read, constant])] == [4096, 3]


def test_mistakes_name_their_cause(scope):
    x = ops.Placeholder(scope.WithOpName("x"), tfraw.DT_INT32, ops.Placeholder.Shape([2]))
    y = ops.Neg(scope, x)
    session = tfraw.ScopeSession(scope)
    unaligned = tfraw.Tensor.from_value([1, 2, 3]).Slice(1, 3)
    for arguments, error, message in [
        ((y,), tfraw.StatusError, "must feed a value"),
        ((y, {x: [0.5, 1]}), TypeError, "cannot feed 'x:0'"),
        ((y, {x: [1, 2, 3]}), ValueError, r"shape \[2\], but was fed \[3\]"),
        ((y, {x: tfraw.Tensor.from_value([1.0, 2.0])}), tfraw.StatusError, "float"),
        ((y, {x: unaligned}), ValueError, "not aligned"),
        (("z",), ValueError, "no op named 'z'"),
        (("x:1",), IndexError, "out of range"),
        ((ops.NoOp(scope),), TypeError, "targets"),
        ((3,), TypeError, "got int"),
        ((), ValueError, "nothing to run"),
    ]:
        with pytest.raises(error, match=message):
            session.run(*arguments)
    assert session.run(y, {x: [1, 2]}).tolist() == [-1, -2]
    session.close()
    with pytest.raises(ValueError, match="closed"):
        session.run(y, {x: [1, 2]})


def run_with_graph(script):
    graph = """
        import os, signal, threading, time
        import numpy as np, tfraw
        from tfraw import ops

        scope = tfraw.Scope.NewRootScope()
        x = ops.Placeholder(scope.WithOpName("x"), tfraw.DT_FLOAT)
        square = ops.Square(scope.WithOpName("square"), x)
        stuck = ops.Unstage(scope.WithOpName("stuck"), [tfraw.DT_FLOAT])[0]

        def raw_session():
            scope.ToGraphDef(graph := tfraw.GraphDef()).check()
            session = tfraw.NewSession(tfraw.SessionOptions())
            session.Create(graph).check()
            return session

        def raw_square(session, value):
            session.Run([("x", tfraw.Tensor(value))], ["square"], [], outputs := []).check()
            return np.asarray(outputs[0])
    """
    return run_script(textwrap.dedent(graph) + textwrap.dedent(script), timeout=60).splitlines()


def test_ctrl_c_leaves_a_blocked_run_and_the_session_still_works():
    script = """
        signal.signal(signal.SIGINT, signal.default_int_handler)
        session = tfraw.ScopeSession(scope)
        for _ in range(5):  # More than TensorFlow has threads here.
            try:
                threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
                session.run(stuck)
            except KeyboardInterrupt:
                print("interrupted")
        print(session.run(square, {x: 3}))
        other_area = ops.Stage(scope, [x], ops.Stage.SharedName("other"))
        session.run(targets=other_area, feeds={x: 5})
        print(session.run(ops.Unstage(scope, [tfraw.DT_FLOAT], ops.Unstage.SharedName("other"))[0]))
        session.close()
    """
    assert run_with_graph(script) == ["interrupted"] * 5 + ["9.0", "5.0"]


def test_close_ends_the_wait_of_a_blocked_run():
    script = """
        session = tfraw.ScopeSession(scope)
        threading.Timer(0.5, session.close).start()
        try:
            session.run(stuck)
        except (tfraw.StatusError, ValueError) as error:
            print("closed" in str(error))
    """
    assert run_with_graph(script) == ["True"]


def test_a_blocked_raw_session_holds_up_neither_close_nor_exit():
    script = """
        session = raw_session()
        thread = threading.Thread(target=session.Run, args=([], ["stuck"], [], []), daemon=True)
        thread.start()
        thread.join(0.5)
        session.Close().check()
        session.close()
        print(thread.is_alive())
    """
    assert run_with_graph(script) == ["True"]


def test_eight_threads_run_while_another_closes():
    script = """
        def stress(run, close):
            started, endings = threading.Barrier(9), []

            def work(value):
                run(value)
                started.wait()
                try:
                    while run(value) == value * value:
                        pass
                except (ValueError, tfraw.StatusError):
                    endings.append(value)

            threads = [threading.Thread(target=work, args=(float(value),)) for value in range(8)]
            for thread in threads:
                thread.start()
            started.wait()
            time.sleep(0.02)
            close()
            for thread in threads:
                thread.join()
            return len(endings)

        for _ in range(5):
            helper, closed, dropped = tfraw.ScopeSession(scope), raw_session(), raw_session()
            print(
                stress(lambda value: helper.run(square, {x: value}), helper.close),
                stress(lambda value: raw_square(closed, value), lambda: closed.Close().check()),
                stress(lambda value: raw_square(dropped, value), dropped.close),
            )
    """
    assert run_with_graph(script) == ["8 8 8"] * 5


FORK = """
def in_child(*calls):
    if not os.fork():
        for call in calls:
            try:
                print(call(), flush=True)
            except RuntimeError as error:
                print("spawn" in str(error), flush=True)
        raise SystemExit
    assert os.wait()[1] == 0
"""


def test_a_fork_works_only_before_the_first_session():
    script = """
        new = lambda: tfraw.ScopeSession(scope).run(square, {x: 2})
        in_child(new)
        helper, raw = tfraw.ScopeSession(scope), raw_session()
        helper.run(square, {x: 2})
        in_child(new, raw_session, lambda: helper.run(square, {x: 2}), lambda: raw_square(raw, 2.0), helper.close)
        print(new())
    """
    assert run_with_graph(FORK + textwrap.dedent(script)) == ["4.0", *["True"] * 4, "None", "4.0"]


def test_threads_that_the_tensorflow_package_started_count_too():
    script = """
        import os, pathlib, tensorflow as tf

        def new_session():
            import tfraw
            return tfraw.NewSession(tfraw.SessionOptions())

        tf.constant(1) + 1
        if any(name.read_text().startswith("tf_") for name in pathlib.Path("/proc/self/task").glob("*/comm")):
            in_child(new_session)
        else:
            print("unnamed")
    """
    printed = run_script(FORK + textwrap.dedent(script), timeout=90)
    if printed == "unnamed\n":
        pytest.skip("this TensorFlow does not name its threads")
    assert printed == "True\n"


def test_state_carries_on_when_tiny_runs_leave_the_thread_pool(scope):
    counter = ops.Variable(scope, [], tfraw.DT_INT32)
    step, draw = (
        ops.AssignAdd(scope, counter, 1),
        ops.RandomUniform(scope, [4], tfraw.DT_FLOAT, ops.RandomUniform.Seed(1)),
    )
    session = tfraw.ScopeSession(scope)
    session.run(ops.Assign(scope, counter, 0))
    counts, draws = zip(*(session.run([step, draw]) for _ in range(500)), strict=True)
    assert np.array(counts).tolist() == list(range(1, 501))
    assert len(np.unique(draws, axis=0)) == 500


def test_a_script_may_have_the_name_of_a_thread_of_tensorflow():
    script = """
        import os, pathlib

        pathlib.Path("/proc/self/comm").write_text("tf_serve.py")
        if not os.fork():
            import tfraw
            print(tfraw.Kernel("Neg")(1.0).item(), flush=True)
            os._exit(0)
        os.wait()
    """
    assert run_script(script) == "-1.0\n"
