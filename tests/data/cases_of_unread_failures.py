"""A failure that nothing reads raises: on its own line, at the thread's next call, or at exit."""

import functools
import threading

import pytest

import tfraw
from support import run

MISSING = "/no/such/file"


def fail():
    return tfraw.Env.Default().FileExists(MISSING)


def fail_in_c(status):
    tfraw.TF_GraphImportGraphDef(
        tfraw.TF_NewGraph(), tfraw.TF_NewBufferFromString(b"junk", 4), tfraw.TF_NewImportGraphDefOptions(), status
    )


def next_call():
    return tfraw.TensorShape([2]).dims()


def test_a_statement_raises_on_its_own_line():
    env, arguments = tfraw.Env.Default(), (MISSING, "data")
    with pytest.raises(tfraw.StatusError, match="NOT_FOUND"):
        env.FileExists(MISSING)
    with pytest.raises(tfraw.StatusError, match="NOT_FOUND"):
        tfraw.WriteStringToFile(env, *arguments)
    with pytest.raises(tfraw.StatusError, match="NOT_FOUND"):
        env.DeleteFile(fname=f"{MISSING}{len(arguments)}".upper())
    with pytest.raises(tfraw.StatusError):
        tfraw.NodeDefBuilder("n", "NoSuchOp").Finalize(tfraw.NodeDef())
    assert next_call() == 1


@pytest.mark.parametrize(
    "drop",
    [fail, lambda: [fail()], lambda: fail_in_c(tfraw.TF_NewStatus()), lambda: tfraw.Status().Update(fail())],
)
def test_a_later_drop_raises_once_at_the_next_call(drop):
    drop()
    with pytest.raises(tfraw.StatusError, match=f"Nothing read this Status, which came from {__file__}"):
        next_call()
    assert next_call() == 1


def test_a_status_that_is_read_or_passed_on_is_quiet():
    fail().IgnoreError(), fail().ok(), repr(fail())
    kept = []
    kept.extend(map(tfraw.Env.Default().FileExists, [MISSING] * 2))
    total = tfraw.Status()
    for status in kept:
        total.Update(status)
    assert total.code() == tfraw.StatusCode.kNotFound
    del kept, status, total
    assert next_call() == 1


def test_gathering_failures_does_not_count_as_reading_them():
    total = tfraw.Status()
    total.Update(fail()), total.Update(fail())
    with pytest.raises(tfraw.StatusError, match="NOT_FOUND"):
        total.close()


def test_a_c_status_is_not_overwritten_or_deleted_unread():
    status = tfraw.TF_NewStatus()
    for use in (fail_in_c, tfraw.TF_DeleteStatus):
        tfraw.TF_SetStatus(status, tfraw.TF_OK, "")
        fail_in_c(status)
        with pytest.raises(tfraw.StatusError, match="INVALID_ARGUMENT"):
            use(status)
    assert next_call() == 1


def test_an_old_failure_that_was_read_is_no_news():
    status, graph = tfraw.TF_NewStatus(), tfraw.TF_NewGraph()
    description = tfraw.TF_NewOperation(graph, "Placeholder", "x")
    tfraw.TF_SetAttrType(description, "dtype", tfraw.TF_FLOAT)
    output = tfraw.TF_Output(tfraw.TF_FinishOperation(description, status), 0)
    fail_in_c(status)
    assert tfraw.TF_GetCode(status) == tfraw.TF_INVALID_ARGUMENT
    assert tfraw.TF_GraphGetTensorNumDims(graph, output, status) == -1  # It leaves the status alone.
    del status
    assert next_call() == 1


def test_another_thread_is_not_blamed_and_a_callback_fails():
    has_dropped, may_go_on, raised = threading.Event(), threading.Event(), []

    def work():
        fail()
        has_dropped.set(), may_go_on.wait()
        with pytest.raises(tfraw.StatusError) as caught:
            next_call()
        raised.append(caught.value)

    (thread := threading.Thread(target=work)).start()
    has_dropped.wait()
    assert next_call() == 1
    may_go_on.set(), thread.join()
    assert raised
    with pytest.raises(tfraw.StatusError, match="NOT_FOUND"):
        tfraw.Fn(functools.partial(lambda drop: [drop()].clear(), fail))()


def test_a_finalizer_does_its_work_and_leaves_the_failure_for_the_next_call():
    sizes = []

    class Tidy:
        def __del__(self):
            sizes.append(tfraw.TensorShape([2]).dims())

    tidy = Tidy()
    [fail()].clear()
    del tidy
    assert sizes == [1]
    with pytest.raises(tfraw.StatusError, match="NOT_FOUND"):
        tfraw.TensorShape()


def test_false_from_a_parser_must_be_read():
    node, tensor = tfraw.NodeDef(), tfraw.Tensor()
    assert node.ParseFromString(b"\xff") is False
    node.ParseFromString(b"")
    with pytest.raises(ValueError, match="ParseFromString"):
        node.ParseFromString(b"\xff")
    with pytest.raises(ValueError, match="CopyFrom"):
        tensor.CopyFrom(tfraw.Tensor(1), [2])


@pytest.mark.parametrize(
    ("lines", "code"),
    [
        ("kept = fail()", 1),
        ("fail()", 1),
        ("import threading; threading.Thread(target=fail).start()", 1),
        ("import atexit; atexit.register(fail)", 1),
        ("fail(); raise SystemExit(3)", 3),
        ("kept = fail(); kept.IgnoreError()", 0),
    ],
)
def test_what_is_left_at_exit_fails_the_process_once_its_files_are_flushed(lines, code, tmp_path):
    start = f"import tfraw; fail = lambda: tfraw.Env.Default().FileExists({MISSING!r})"
    done = run("-c", f"{start}\nfile = open('out', 'w'); file.write('whole')\n{lines}", check=False, cwd=tmp_path)
    assert (done.returncode, done.stderr.count("NOT_FOUND")) == (code, bool(code))
    assert (tmp_path / "out").read_text() == "whole"


def test_a_status_does_not_compare_with_a_bool():
    status = fail()
    with pytest.raises(TypeError, match="neither true nor false"):
        assert status == True  # noqa: E712
    assert status != tfraw.OkStatus()
