"""Ctrl-C leaves a session sound, and loses none of the items that its runs wait for."""

import random
import signal
import threading

import numpy as np
import pytest

import tfraw
from tfraw import ops

INT = [tfraw.DT_INT32]


def cut_short(seconds, action, *arguments, **named):
    """Says whether the action was interrupted."""
    armed = True

    def handler(*_):
        if armed:
            raise KeyboardInterrupt

    signal.signal(signal.SIGALRM, handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        action(*arguments, **named)
        armed = False
    except KeyboardInterrupt:
        return True
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return False


def interrupt(session, *arguments, **named):
    assert cut_short(0.1, session.run, *arguments, **named)


def area(scope, value, name="area"):
    put = ops.Stage(scope, [value], ops.Stage.SharedName(name))
    return put, lambda: ops.Unstage(scope, INT, ops.Unstage.SharedName(name))[0]


def queue(scope, value, capacity=-1):
    handle = ops.FIFOQueue(scope, INT, ops.FIFOQueue.Shapes([tfraw.PartialTensorShape([])]).Capacity(capacity))
    return ops.QueueEnqueue(scope, handle, [value]), lambda: ops.QueueDequeue(scope, handle, INT)[0], handle


def ordered_map(scope, value):
    put = ops.OrderedMapStage(
        scope, ops.Cast(scope, value, tfraw.DT_INT64), [0], [value], INT, ops.OrderedMapStage.SharedName("map")
    )
    return put, lambda: ops.OrderedMapUnstageNoKey(
        scope, [0], INT, ops.OrderedMapUnstageNoKey.SharedName("map")
    ).values()[0]


def new_session(options=None):
    scope = tfraw.Scope.NewRootScope()
    return scope, ops.Placeholder(scope, tfraw.DT_INT32, ops.Placeholder.Shape([])), tfraw.ScopeSession(scope, options)


@pytest.mark.parametrize("threads", [0, 1])
@pytest.mark.parametrize("kind", [area, queue, ordered_map])
def test_the_next_item_goes_to_the_next_take_whatever_its_op(kind, threads):
    scope, value, session = new_session(tfraw.ConfigProto.from_text(f"inter_op_parallelism_threads: {threads}"))
    put, take, *_ = kind(scope, value)
    for _ in range(2):
        interrupt(session, ops.Neg(scope, take()))
    for number in (10, 20, 30):
        session.run(feeds={value: number}, targets=put)
    assert [session.run(take()).item() for _ in range(3)] == [10, 20, 30]


def test_a_take_that_waits_gets_the_item_of_the_interrupted_one():
    scope, value, session = new_session()
    put, take = area(scope, value)
    interrupt(session, take())
    threading.Timer(0.1, session.run, kwargs={"feeds": {value: 7}, "targets": put}).start()
    assert session.run(take()) == 7


def test_a_map_keeps_its_keys_apart():
    scope, value, session = new_session()
    key = ops.Cast(scope, value, tfraw.DT_INT64)
    put = ops.MapStage(scope, key, [0], [ops.Neg(scope, value)], INT, ops.MapStage.SharedName("map"))
    take = ops.MapUnstage(scope, key, [0], INT, ops.MapUnstage.SharedName("map"))[0]
    interrupt(session, take, {value: 1})
    for number in (1, 2):
        session.run(feeds={value: number}, targets=put)
    assert [session.run(take, {value: number}) for number in (2, 1)] == [-2, -1]


def test_a_batch_keeps_what_it_has_gathered():
    scope, value, session = new_session()
    put, take, handle = queue(scope, value)
    three = ops.QueueDequeueMany(scope, handle, 3, INT)[0]
    session.run(feeds={value: 1}, targets=put)
    interrupt(session, three)
    for number in (2, 3, 4):
        session.run(feeds={value: number}, targets=put)
    with pytest.raises(tfraw.StatusError, match="QueueDequeueManyV2 that was interrupted"):
        session.run(take())
    assert session.run(ops.QueueSize(scope, handle)) == 4
    assert (session.run(three).tolist(), session.run(take())) == ([1, 2, 3], 4)


def test_a_run_gives_back_its_first_item_and_does_not_use_it():
    scope, value, session = new_session()
    (put_a, take_a), (put_b, take_b) = area(scope, value, "a"), area(scope, value, "b")
    total = ops.Variable(scope, [], tfraw.DT_INT32)
    step = ops.AssignAdd(scope, total, ops.Multiply(scope, take_a(), take_b()))
    session.run(ops.Assign(scope, total, 0))
    session.run(feeds={value: 3}, targets=put_a)
    interrupt(session, step)
    session.run(feeds={value: 5}, targets=put_b)
    assert session.run(step) == 15


def test_an_interrupted_enqueue_adds_nothing():
    scope, value, session = new_session()
    put, take, handle = queue(scope, value, capacity=1)
    session.run(feeds={value: 1}, targets=put)
    interrupt(session, feeds={value: 2}, targets=put)
    assert (session.run(take()), session.run(ops.QueueSize(scope, handle))) == (1, 0)


def test_a_storm_loses_no_item_and_no_op():
    scope, value, session = new_session()
    put, take = area(scope, value)
    item, taken, rng = take(), [], random.Random(0)
    for number in range(400):
        session.run(feeds={value: number}, targets=put)
    for attempt in range(400):
        fetch = item if attempt % 20 else ops.Identity(scope, item)
        seconds = rng.uniform(1e-5, 4e-4 if fetch is item else 1e-2)
        cut_short(seconds, lambda fetch: taken.append(session.run({"item": fetch})), fetch)
    session.run(feeds={value: -1}, targets=put)
    while (last := session.run({"item": item}))["item"] >= 0:
        taken.append(last)
    assert [each["item"] for each in taken] == list(range(400))


def test_a_storm_leaves_register_op_and_profile_usable():
    rng, spec = random.Random(0), {"inputs": ["x: float"], "outputs": ["y: float"], "kernel": np.negative}

    def record():
        with tfraw.profile():
            pass

    for number in range(60):
        if number:
            cut_short(rng.uniform(1e-5, 4e-4), tfraw.register_op, f"Stormy{number}", **spec)
            cut_short(rng.uniform(1e-5, 2e-4), record)
        tfraw.register_op(f"Stormy{number}", **spec)
        with tfraw.profile() as profile:
            assert tfraw.Kernel(f"Stormy{number}")(1.0).item() == -1
        assert profile.usage()[f"Stormy{number}"].calls == 1


@pytest.mark.parametrize("error", [SystemExit, KeyboardInterrupt])
@pytest.mark.parametrize("in_task", [False, True])
def test_an_async_kernel_that_exits_leaves_the_loop_running(error, in_task):
    import asyncio

    async def check(x):
        if x < 0:
            raise error
        return x

    async def kernel(x):
        return await (asyncio.create_task(check(x)) if in_task else check(x))

    tfraw.register_op("MayExit", inputs=["x: float"], outputs=["y: float"], kernel=kernel)
    with pytest.raises(error):
        tfraw.Kernel("MayExit")(-1.0)
    assert tfraw.Kernel("MayExit")(2.0).item() == 2


def test_a_later_run_sees_the_whole_of_an_interrupted_update():
    scope, _, session = new_session()
    total, x = ops.VarHandleOp(scope, tfraw.DT_FLOAT, []), ops.RandomUniform(scope, [700, 700], tfraw.DT_FLOAT)
    for _ in range(12):
        x = ops.Sign(scope, ops.MatMul(scope, x, x))
    step = ops.AssignAddVariableOp(scope, total, ops.Max(scope, x, [0, 1]))
    read = ops.ReadVariableOp(scope, total, tfraw.DT_FLOAT)
    session.run(targets=ops.AssignVariableOp(scope, total, 0.0))
    session.run(targets=step), session.run(read)
    cut_short(0.02, session.run, targets=step)
    assert session.run(read) == 2


def test_a_raw_session_refuses_to_run_a_kernel_that_was_replaced():
    scope, value, session = new_session()
    ops.Square(scope.WithOpName("y"), value)
    raw = session.session

    def run():
        raw.Run([(value.output().name(), tfraw.Tensor(3))], ["y"], [], outputs := []).check()
        return outputs[0].item()

    tfraw.register_op("Square", dtype=np.int8, kernel=np.negative)
    assert run() == 9
    tfraw.register_op("Square", dtype=np.int32, kernel=np.negative)
    with pytest.raises(ValueError, match="Square was replaced"):
        run()
    with pytest.raises(ValueError, match="Square was replaced"):
        tfraw.RunSession(raw, [value.output().name()], 1, [tfraw.Tensor(3)], 1, ["y"], 1, None, 0)
    assert session.run("y", {value: 3}) == -3
