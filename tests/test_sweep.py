"""The sweep of members with ordinary mistakes, and the guards that it led to."""

import json

from support import ROOT, require_sandbox, run, run_script

setup_module = require_sandbox


def sweep(tmp_path, *arguments):
    output = tmp_path / "sweep.json"
    finished = run("-m", "sweep", "--json", output, *arguments, cwd=ROOT, check=False)
    assert output.exists(), finished.stderr
    return finished, json.loads(output.read_text())


def test_a_sample_crashes_only_where_it_is_marked(tmp_path):
    finished, result = sweep(tmp_path, "--sample", 800, "--seed", 0)
    assert finished.returncode == 0, finished.stdout
    assert result["reached"] >= 0.7 * result["members"]
    assert result["exceptions"] > result["members"]


def test_every_kind_of_death_is_noticed_and_fails_the_run():
    printed = run_script(
        """
        import ctypes, os, signal
        from sweep import worker
        from sweep.catalog import Catalog
        from sweep.supervisor import supervise

        deaths = {"Tensor.dims": os.abort, "Tensor.dtype": lambda: ctypes.string_at(0), "Tensor.shape": signal.pause}
        invoke = worker.invoke
        worker.invoke = lambda overload, *rest: deaths.get(overload.path, lambda: invoke(overload, *rest))()
        worker.SECONDS_PER_CALL = 2

        catalog = Catalog()
        job = worker.Job(catalog, [catalog.members[path] for path in [*deaths, "Tensor.NumElements"]], 0)
        crashes, strays = supervise(job)
        print(sorted({(crash.member, crash.kind) for crash in crashes}), strays, job.reached[3])
        """,
        cwd=ROOT,
    )
    assert printed.strip() == "[('Tensor.dims', 'abort'), ('Tensor.dtype', 'segfault'), ('Tensor.shape', 'hang')] [] 1"


def test_a_pattern_that_fits_nothing_is_refused():
    finished = run("-m", "sweep", "NoSuchClass.*", cwd=ROOT, check=False)
    assert finished.returncode == 1
    assert "no bound member fits" in finished.stderr and "Traceback" not in finished.stderr


def test_guards_refuse_the_mistake_and_pass_the_sound_call():
    run_script(
        """
        import numpy as np, pytest, tfraw
        from sweep.recipes import READY

        context, made = READY["OpKernelContext"](), tfraw.Tensor()
        with pytest.raises(MemoryError):
            context.allocate_output(0, [2**30, 2**30], tfraw.Tensor.null())
        with pytest.raises(ValueError, match="no tensor can have"):
            context.allocate_temp(tfraw.DT_INVALID, [2], made)
        context.allocate_temp(tfraw.DT_INT32, [2], made).check()
        assert made.numpy().shape == (2,)

        device, no_properties = context.device(), tfraw.ConstNodePropertiesSharedPtr()
        with pytest.raises(ValueError, match="properties are null"):
            tfraw.CreateOpKernel("CPU", device, tfraw.cpu_allocator(), no_properties, 1, tfraw.Status())

        with pytest.raises(ValueError, match="callback is empty"):
            READY["Device"]().Sync(tfraw.ConstStatusRefToVoidFn())

        with pytest.raises(ValueError, match="handle is empty"):
            READY["Session"]().PRun("", [], [], tfraw.TensorVector())

        inference = READY["shape_inference.InferenceContext"]()
        assert inference.Value(inference.Dim(inference.input(1), -2)) == 2
        for mistake in (lambda: inference.input(2), lambda: inference.Dim(inference.input(0), -3)):
            with pytest.raises(IndexError):
                mistake()
        assert inference.DebugString(inference.Dim(inference.input(1), 0)) == "2"
        with pytest.raises(ValueError, match="dimension is not set"):
            inference.DebugString(tfraw.shape_inference.DimensionHandle())

        request = tfraw.MutableProtoRunStepRequest()
        request.add_fetch("y")
        assert request.fetch_name(0) == "y"
        with pytest.raises(IndexError):
            request.fetch_name(1)

        batch, row = tfraw.Tensor.from_value(np.zeros((2, 3))), tfraw.Tensor.from_value(np.ones(3))
        tfraw.batch_util.CopyElementToSlice(row, batch, 1).check()
        with pytest.raises(IndexError):
            tfraw.batch_util.CopyElementToSlice(row, batch, 2)
        assert batch.numpy().tolist() == [[0, 0, 0], [1, 1, 1]]

        assert tfraw.DeviceNameUtils.FullName("a", 0, 1, "CPU", 2) == "/job:a/replica:0/task:1/device:CPU:2"
        assert tfraw.FunctionDefHelper.Create("f", ["x: float"], [], [], [], []).signature().input_arg_size() == 1
        with pytest.raises(tfraw.StatusError, match="Trouble parsing"):
            tfraw.FunctionDefHelper.Create("f", ["x"], [], [], [], [])

        builder = tfraw.NodeBuilder("x", "Mistyped").Input(tfraw.NodeBuilder.NodeOut())
        assert not builder.Finalize(READY["Graph"](), None).ok()
        """,
        cwd=ROOT,
    )
