"""A CHECK inside TensorFlow's libraries, which no rule names."""

import pytest

import tfraw
from support import before, is_before
from tfraw import ops


def saying(text):
    """An older library writes a check's text only after the point at which tfraw can stop it."""
    return "fatal error" if is_before("2.21") else text


def test_a_failed_check_raises_and_names_its_place():
    shape = tfraw.TensorShape([1, 2] * 4)
    shape.put(tfraw.PartialTensorShape([2, -1]))
    with pytest.raises(ValueError, match=saying("Check failed: .*num_elements") + r".*\(tensor_shape.cc:\d+\)"):
        shape.AddDim(1)


def test_a_builder_that_fails_at_once_raises_and_goes_on():
    builder, made = tfraw.GraphDefBuilder(tfraw.GraphDefBuilder.kFailImmediately), tfraw.GraphDef()
    with pytest.raises(ValueError, match=saying("missing attr 'dtype'")):
        ops.SourceOp("Placeholder", builder.opts().WithName("untyped"))
    ops.SourceOp("NoOp", builder.opts().WithName("fine"))
    builder.ToGraphDef(made).check()
    assert [node.name() for node in made.node()] == ["fine"]


def test_a_scope_that_exits_on_error_raises():
    scope = tfraw.Scope.NewRootScope().ExitOnError()
    with pytest.raises(ValueError, match=r"scope\.cc"):
        scope.UpdateStatus(tfraw.Status(3, "spoilt"))


def test_a_quiet_check_releases_its_lock():
    registry, found = tfraw.OpRegistry.Global(), tfraw.OpDef.null()
    registry.LookUpOpDef("AddV2", found).check()
    with pytest.raises(ValueError, match=saying("ALREADY_EXISTS")):
        tfraw.register_op_.OpDefBuilderWrapper("AddV2")()
    registry.LookUpOpDef("Mul", found).check()
    assert found.name() == "Mul"


@before("2.23.dev0", "this kernel gives a status")
def test_a_kernel_that_checks_its_inputs():
    with pytest.raises((ValueError, tfraw.StatusError), match=saying("Check failed")):
        tfraw.Kernel("LSTMBlockCell")(*[1.0] * 8)
    assert tfraw.Kernel("AddV2")(1.0, 2.0).numpy() == 3


@before("2.23.dev0", "this kernel gives a status")
def test_a_function_that_is_named_run_but_shares_nothing():
    device = tfraw.DeviceFactory.NewDevice("CPU", tfraw.SessionOptions(), "/job:localhost/replica:0/task:0")
    manager, registry = tfraw.StaticDeviceMgr(device), tfraw.OpRegistry.Global()
    library, device = tfraw.FunctionLibraryDefinition(registry, tfraw.FunctionDefLibrary()), manager.HostCPU()
    process = tfraw.ProcessFunctionLibraryRuntime(
        manager, tfraw.Env.Default(), None, 0, library, tfraw.OptimizerOptions()
    )
    op = tfraw.KernelAndDeviceOp(None, False, process.GetFLR(device.name()), lambda work: work(), None, device)
    node = tfraw.NodeDef(name="cell", op="LSTMBlockCell", input=["x"] * 8, attr={"T": {"type": "DT_FLOAT"}})
    tfraw.AddDefaultsToNodeDef(registry.LookUp(node.op()).op_def(), node)
    op.Init(node, None).check()
    inputs, outputs = tfraw.TensorValueVector([tfraw.TensorValue(tfraw.Tensor(1.0))] * 8), tfraw.TensorVector()
    with pytest.raises(ValueError, match=saying("Check failed")):
        op.Run(inputs, outputs, None, None, None, None).check()
