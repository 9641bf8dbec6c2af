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
