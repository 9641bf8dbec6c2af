import gc
import subprocess
import sys
import traceback
import weakref

import pytest

import tfraw
from tfraw import callbacks


def test_a_callable_lives_exactly_as_long_as_cpp_holds_it():
    def repeat(text, count):
        return text * count

    button, watched = callbacks.Button().on_press(repeat), weakref.ref(repeat)
    del repeat
    assert button.Press() == "keykey"
    button.on_press(None)
    assert watched() is None


def test_nested_functions_plain_pointers_and_threads():
    assert callbacks.nested(lambda work: (work(), work())) == 2
    assert callbacks.plain(lambda number, text: number + len(text)) == 8
    assert callbacks.on_thread(lambda: 5) == 5


def test_javacpps_forms():
    class Twice(tfraw.FunctionPointer):
        def call(self, work):
            work.call()
            work.call()

    assert callbacks.nested(Twice()) == 2


def test_an_argument_kept_too_long_raises():
    kept = []
    callbacks.with_event(lambda event: kept.extend((event.code(), event)))
    assert kept[0] == 7
    with pytest.raises(ValueError, match="callback that has returned"):
        kept[1].code()


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_an_exception_reaches_the_caller_from_another_thread(error):
    def failing():
        raise error

    with pytest.raises(error) as caught:
        callbacks.on_thread(failing)
    assert "failing" in [frame.name for frame in traceback.extract_tb(caught.value.__traceback__)]
    assert callbacks.on_thread(lambda: 1) == 1


def test_a_wrong_result_is_an_error():
    with pytest.raises(TypeError, match="result of a callback"):
        callbacks.on_thread(lambda: "five")


class Bird(callbacks.Animal):
    def Sound(self):
        return "tweet"

    def Legs(self):
        return super().Legs() - 2


def test_a_subclass_overrides_and_comes_back_as_itself():
    bird = Bird()
    zoo, watched = callbacks.Zoo().animal(bird), weakref.ref(bird)
    assert zoo.animal() is bird
    del bird
    assert (zoo.Describe(), type(zoo.animal())) == ("tweet2", Bird)
    del zoo
    assert watched() is None


def test_a_missing_pure_virtual_fails_at_construction():
    class Mute(callbacks.Animal):
        pass

    with pytest.raises(TypeError, match="pure virtual Sound"):
        Mute()


def test_a_subclass_of_fn_is_called_through_its_override():
    calls = []

    class Counted(tfraw.VoidToInt32Fn):
        def call(self):
            calls.append(self)
            return super().call() + 1

    class Fixed(tfraw.VoidToInt32Fn):
        def call(self):
            return 9

    assert (callbacks.on_thread(Counted(lambda: 4)), callbacks.on_thread(Fixed()), Fixed()()) == (5, 9, 9)
    assert [type(call) for call in calls] == [Counted]
    with pytest.raises(ValueError, match="empty"):
        callbacks.on_thread(Counted())


@pytest.mark.parametrize("runs_first", [False, True])
def test_a_failing_runner_leaves_its_work_done_once(runs_first):
    job, kept = callbacks.Job(), []

    def runner(work):
        if runs_first:
            work()
        else:
            kept.append(work)
        raise KeyError("no thread")

    with pytest.raises(KeyError, match="no thread"):
        job.Run(runner)
    for work in kept:
        work()
    assert job.runs() == 1


def test_ctrl_c_while_cpp_runs_is_not_lost_on_the_way_into_a_callback():
    with pytest.raises(KeyboardInterrupt):
        callbacks.after_interrupt(lambda: 1)


def test_close_destroys_an_instance_that_nothing_holds():
    with Bird() as bird:
        assert bird.Legs() == 2
    with pytest.raises(ValueError, match="closed"):
        bird.Legs()


def test_a_closed_instance_lasts_as_long_as_its_holder():
    with Bird() as bird:
        zoo = callbacks.Zoo().animal(bird)
    assert (zoo.Describe(), zoo.animal() is bird) == ("tweet2", True)
    del zoo
    with pytest.raises(ValueError, match="closed"):
        bird.Legs()


def test_an_instance_passes_from_holder_to_holder():
    first = callbacks.Zoo().animal(Bird())
    second = callbacks.Zoo().animal(first.animal())
    del first
    assert second.Describe() == "tweet2"


def test_a_finalizer_waits_for_the_last_user_also_in_a_cycle():
    finalized = []

    class Mortal(Bird):
        def __del__(self):
            finalized.append(True)

    bird = Mortal()
    bird.itself = bird
    zoo = callbacks.Zoo().animal(bird)
    del bird
    gc.collect()
    assert (zoo.Describe(), finalized) == ("tweet2", [])
    del zoo
    gc.collect()
    assert finalized == [True]


def test_ownership_goes_to_cpp_and_comes_back():
    bird, cage = Bird(), callbacks.Cage()
    watched = weakref.ref(bird)
    cage.Put(bird)
    bird.close()
    del bird
    assert cage.Listen() == "tweet"
    bird = cage.Take()
    del cage
    assert (bird is watched(), bird.Legs()) == (True, 2)
    del bird
    assert watched() is None


def test_an_instance_that_cpp_deletes_raises_and_is_freed():
    bird = Bird()
    assert callbacks.hear_once(bird) == "tweet"
    with pytest.raises(ValueError, match="deleted by C"):
        bird.Legs()

    made = weakref.WeakSet()

    def breed():
        made.add(young := Bird())
        return young

    factory = tfraw.VoidToCallbacksAnimalPtrFn(breed)
    assert (callbacks.breed_and_hear(factory), len(made)) == ("tweet", 0)


def test_a_failure_with_no_caller_is_unraisable_and_exit_is_clean_with_callbacks_in_flight():
    script = """
import atexit, sys, threading, time
atexit.register(lambda: print("at exit:", callbacks.on_thread(lambda: 3)))
from tfraw import Fn, callbacks

started, reported, nested = threading.Event(), threading.Event(), Fn(lambda: None)
sys.unraisablehook = lambda event: (print("unraisable:", event.exc_value), reported.set())

def work():
    started.wait()
    if not reported.is_set():
        raise OSError("nobody waits")
    time.sleep(0.02)
    nested()

callbacks.repeat_for_ever(work)
started.set()
reported.wait()
time.sleep(0.005)
"""
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert finished.returncode == 0 and "Exception" not in finished.stderr, finished.stderr
    assert finished.stdout == "unraisable: nobody waits\nat exit: 3\n"
