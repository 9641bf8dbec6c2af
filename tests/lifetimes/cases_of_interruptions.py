"""Signals, forks and releases at the worst moment leave the process sound."""

import contextlib
import gc
import signal
import sys
import threading

import pytest

import tfraw
from support import run_script


def at_every_moment(prepare, step, check):
    """Interrupts `step` at each point in turn at which Python could run a signal's handler."""
    step(*prepare())
    for moment in range(100_000):
        objects, left = prepare(), moment

        def count(frame, event, argument):
            nonlocal left
            if event in ("call", "c_return") and frame.f_globals["__name__"].startswith("tfraw"):
                left -= 1
                if left < 0:
                    raise KeyboardInterrupt

        with contextlib.suppress(KeyboardInterrupt):
            sys.setprofile(count)
            try:
                step(*objects)
            finally:
                sys.setprofile(None)
        check(objects)
        if left >= 0:
            return moment
    raise AssertionError("the step never ended")


@pytest.fixture(autouse=True)
def quiet_finalizers(monkeypatch):
    monkeypatch.setattr(sys, "unraisablehook", lambda unraisable: None)


def test_a_move_is_never_half_made():
    def prepare():
        return [tfraw.AttrValue(), tfraw.NameAttrList.from_text("name: 'a long name of a function'")]

    def check(objects):
        holder = objects[0]
        objects.clear()
        assert holder.func().name() in ("", "a long name of a function")

    assert at_every_moment(prepare, lambda holder, part: holder.set_allocated_func(part), check) > 5


def test_a_subclass_is_never_half_made_or_half_released():
    class Resource(tfraw.ResourceBase):
        def DebugString(self):
            return "mine"

    def step(addresses):
        addresses.append(Resource().address())

    def check(objects):
        litter = [Resource() for _ in range(3)]
        assert [tfraw.ResourceBase.from_address(each.address()) for each in litter] == litter
        gc.collect(0)

    assert at_every_moment(lambda: [[]], step, check) > 20


def test_a_signal_during_a_call_comes_after_its_outputs_are_filled():
    def kernel():
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return 7.0

    tfraw.register_op("Signals", outputs=["y: float"], kernel=kernel, stateful=True)
    options = tfraw.SessionOptions()
    options.config().set_use_per_session_threads(True)
    session = tfraw.Session(options)
    session.Create(tfraw.GraphDef.from_text("node { name: 'y' op: 'Signals' }")).check()
    outputs = []
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        session.Run([], ["y"], [], outputs).check()
    assert outputs == [7.0]


@pytest.mark.parametrize("release", [list.clear, lambda pools: pools[0].close()])
def test_a_pool_may_be_released_on_its_own_thread(release):
    pools, is_ready, is_done = (
        [tfraw.thread.ThreadPool(tfraw.Env.Default(), "own", 2)],
        threading.Event(),
        threading.Event(),
    )
    pools[0].Schedule(lambda: (is_ready.wait(), release(pools), is_done.set()))
    is_ready.set()
    assert is_done.wait(60)


def test_a_file_that_a_callback_releases_is_flushed_at_once(tmp_path):
    env, file, seen = tfraw.Env.Default(), tfraw.WritableFile.null(), []
    env.NewWritableFile(tmp_path / "out", file).check()
    file.Append("data").check()
    with tfraw.thread.ThreadPool(env, "pool", 1) as pool:
        pool.Schedule(lambda: (file.deallocate(), seen.append((tmp_path / "out").read_text())))
    assert seen == ["data"]


@pytest.mark.parametrize("use", ["tfraw.Tensor.from_value([1.0]).numpy()", "tfraw.NodeDef.from_text('').to_python()"])
def test_a_fork_waits_for_a_first_use(use):
    script = f"""
        import os, signal, threading, time, tfraw
        use = lambda: {use}
        (thread := threading.Thread(target=use)).start()
        children = []
        while thread.is_alive() and len(children) < 8:
            if not (child := os.fork()):
                signal.alarm(60), use(), os._exit(0)
            children.append(child), time.sleep(0.02)
        print({{os.waitpid(child, 0)[1] for child in children}})
    """
    assert run_script(script, poisoned=False).strip() == "{0}"
