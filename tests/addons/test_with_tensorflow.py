"""Add-ons to the default build, and the examples that use them."""

import ast

import numpy as np
import pytest

from support import is_before, run_example, run_script, since

pytestmark = pytest.mark.builds


@pytest.fixture(scope="module")
def tf():
    return pytest.importorskip("tensorflow")


@pytest.mark.long
def test_xla_computes_and_shows_its_hlo():
    result, *hlo = run_example("xla.py", timeout=900, poisoned=False).splitlines()
    x = np.array([1, 2, 3])
    assert result == f"result: {{{', '.join(map(str, x * x + 1))}}}"
    assert {"parameter", "multiply", "add"} <= {line.split()[2].partition("[")[0] for line in hlo}


def test_a_resource_in_python_is_looked_up():
    assert run_example("resource.py").splitlines() == ["counted to 3", "after deleting: kNotFound"]


def test_a_resource_in_python_outlives_every_wrapper_and_no_more():
    script = """
        import gc, tfraw
        class Noisy(tfraw.ResourceBase):
            def DebugString(self):
                return self.label
            def __del__(self):
                print("gone")
        manager, resource = tfraw.ResourceMgr(), Noisy()
        resource.label = "here"
        manager.Create[Noisy]("c", "n", resource).check()
        del resource
        for make in (lambda: [None], tfraw.ResourceBase.null) * 3:
            found = make()
            manager.Lookup[Noisy]("c", "n", found).check()
            gc.collect()
        manager.Lookup("c", "n", found := tfraw.ResourceBase.null()).check()  # The argument is deduced.
        manager.close()
        print(found.DebugString())
        del found
        print("end")
    """
    assert run_script(script).split() == ["here", "gone", "end"]


@pytest.mark.example
def test_an_op_in_cpp_runs_in_a_tf_function():
    assert ast.literal_eval(run_example("cpp_op.py", timeout=600)) == np.cumsum([1, 2, 3.5]).tolist()


@pytest.mark.long
def test_a_file_system_in_python_writes_what_tensorflow_reads(tf, tmp_path):
    *records, raw = run_example("file_system.py").splitlines()
    (tmp_path / "copy").write_bytes(bytes.fromhex(raw))
    expected = list(tf.data.TFRecordDataset(str(tmp_path / "copy")).as_numpy_iterator())
    assert list(map(ast.literal_eval, records)) == expected == [b"first", b"\xff\0second"]


@pytest.mark.skipif(not is_before("2.21"), reason="this TensorFlow logs through Abseil")
def test_log_lines_reach_the_sink_of_an_older_release():
    script = """
        import tfraw

        class Printing(tfraw.TFLogSink):
            def Send(self, entry):
                print(entry.ToString())

        tfraw.TFAddLogSink(sink := Printing())
        tfraw.ProfilerSession.Create(tfraw.ProfilerSession.DefaultOptions()).close()
        tfraw.TFRemoveLogSink(sink)
    """
    assert "Profiler session started." in run_script(script, env={"TF_CPP_MIN_LOG_LEVEL": "0"}).splitlines()


@since("2.21", "the log does not go through Abseil")
def test_log_lines_reach_logging():
    printed = run_example("log_sink.py", env={"TF_CPP_MIN_LOG_LEVEL": "0"})
    assert "INFO tensorflow.cpp profiler_session.cc: Profiler session started." in printed.splitlines()


def test_a_tensors_templates_are_checked_and_share_its_buffer():
    script = """
        import numpy as np, pytest, tfraw
        values = np.arange(12, dtype=np.float32)
        tensor = tfraw.Tensor(values.copy())
        shaped = tensor.shaped[np.float32, 2]([3, 4])
        shaped[1, 2] = values[6] = -1
        assert np.array_equal(np.asarray(tensor), values)
        pytest.raises(ValueError, tensor.shaped[np.float32, 2], [5, 4])
        pytest.raises(TypeError, tfraw.Tensor(np.arange(12)).shaped[np.float32, 2], [3, 4])
        pytest.raises(IndexError, shaped, 3, 0)
        tensor.close()
        print(np.array_equal(np.asarray(shaped), values.reshape(3, 4)))
    """
    assert run_script(script) == "True\n"


@pytest.mark.long
def test_a_text_gets_the_guards_and_cannot_register_an_op_twice():
    script = """
        import numpy as np, pytest, tfraw
        text = 'REGISTER_OP("Abs"); inline float first(const tensorflow::Tensor& t) { return t.flat<float>()(0); }'
        print(pytest.raises(tfraw.BuildError, tfraw.cpp, text).value)
        tfraw.cpp(text.partition(";")[2])
        print(tfraw.first(np.float32([1.5])), pytest.raises(TypeError, tfraw.first, np.int32([1])).value)
    """
    refused, result = run_script(script).splitlines()
    assert "an op named Abs is already registered" in refused and result == "1.5 the tensor holds int32, not float"


@since("2.21", "these classes are in other headers")
def test_errors_give_the_include_line():
    script = """
        import pytest, tfraw
        print(pytest.raises(AttributeError, getattr, tfraw, "XlaBuilder").value)
        print(pytest.raises(AttributeError, getattr, tfraw.Executor.null(), "Run").value)
        print(pytest.raises(tfraw.BuildError, tfraw.include, "NoSuchThing").value)
        print(tfraw.include("tensorflow::Tensor").joinpath("lib/libtfraw.so").exists())
    """
    name, member, nothing, is_the_base = run_script(script, env={"CXX": "no-such-compiler"}).splitlines()
    assert 'tfraw.include("xla/hlo/builder/xla_builder.h")' in name
    assert 'tfraw.include("xla/tsl/concurrency/executor.h")' in member
    assert "No header of this wheel declares NoSuchThing" in nothing and is_the_base == "True"


def test_an_asynchronous_kernel_and_a_device_context_in_python():
    script = """
        import threading, numpy as np, tfraw

        class Later(tfraw.AsyncOpKernel):
            def ComputeAsync(self, context, done):
                context.set_output(0, tfraw.Tensor(-np.asarray(context.input(0))))
                threading.Timer(0.05, done).start()

        class Factory(tfraw.kernel_factory.OpKernelFactory):
            def Create(self, construction):
                return Later(construction)

        class Copier(tfraw.DeviceContext):
            def CopyDeviceTensorToCPU(self, source, name, device, target, done):
                target.put(source)
                done(tfraw.Status())

        definition = tfraw.KernelDefBuilder("Neg").Device("CPU").Priority(9).Build()
        tfraw.kernel_factory.OpKernelRegistrar(definition, "Later", Factory())
        scope = tfraw.Scope.NewRootScope()
        x = tfraw.ops.Placeholder(scope, tfraw.DT_FLOAT)
        negated = tfraw.ops.Neg(scope, x)
        with tfraw.ScopeSession(scope) as session:
            print(session.run(negated, {x: np.float32([1, 2])}).tolist())
        device = tfraw.DeviceFactory.NewDevice("CPU", tfraw.SessionOptions(), "/job:a/replica:0/task:0")
        Copier().CopyDeviceTensorToCPUSync(tfraw.Tensor(np.float32([3])), "t", device, copy := tfraw.Tensor()).check()
        print(np.asarray(copy).tolist())
    """
    assert run_script(script).splitlines() == ["[-1.0, -2.0]", "[3.0]"]


def test_cpp_learns_that_a_callback_failed_or_gave_nothing():
    script = """
        import pytest, tfraw
        tfraw.cpp('''
            using tensorflow::Status;
            inline std::string seen;
            inline void ask(std::function<Status()> f) { seen = f().message(); }
            inline void ask_or(std::function<absl::StatusOr<int>()> f) { seen = f().status().message(); }
            inline void fill(std::function<Status(std::unique_ptr<tensorflow::Tensor>*)> f) {
                std::unique_ptr<tensorflow::Tensor> made;
                seen = f(&made).message();
            }
            inline void start(std::function<void(std::function<void(const Status&)>)> f) {
                f([](const Status& status) { seen = status.message(); });
            }''')
        for number, call in enumerate((tfraw.ask, tfraw.ask_or, tfraw.start)):
            pytest.raises(KeyError, call, lambda *_: {}[f"key {number}"])
            assert f"key {number}" in str(tfraw.seen())
        tfraw.fill(lambda slot: None)
        print(tfraw.seen())
    """
    assert "put nothing" in run_script(script)


def test_a_body_may_use_a_default_header_that_its_text_does_not_include():
    """The short prelude lacks the graph's header, and the parser skips bodies, so only the compiler can notice."""
    script = """
        import tfraw
        tfraw.cpp('''#include <string>
            inline int nodes_at_first() { return tensorflow::Graph(tensorflow::OpRegistry::Global()).num_nodes(); }''')
        print(tfraw.nodes_at_first())
    """
    assert run_script(script) == "2\n"
