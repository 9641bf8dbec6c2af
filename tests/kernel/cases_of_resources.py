"""Resources and files in a Kernel or a Function, and what a failure leaves of them."""

import gc
import os
import weakref

import numpy as np
import pytest
import tensorflow as tf

import tfraw
from support import before, run_script
from tfraw import Function, Kernel, StatusError

INTEGERS = {"output_types": [tf.int64], "output_shapes": [[]]}


def variable(value):
    handle = Kernel("VarHandleOp", dtype=value.dtype, shape=value.shape)()
    Kernel("AssignVariableOp")(handle, value)
    return handle


def read(handle, dtype=np.float32):
    return Kernel("ReadVariableOp", dtype=dtype)(handle).numpy().tolist()


def elements(dataset, count, spec=INTEGERS):
    iterator = Kernel("AnonymousIteratorV3", **spec)()
    Kernel("MakeIterator")(dataset, iterator)
    return [Kernel("IteratorGetNext", **spec)(iterator)[0].item() for _ in range(count)]


def test_each_variable_without_a_name_is_new():
    make = Kernel("VarHandleOp", dtype=np.float32, shape=[])
    handles = [make(), make(), Kernel("VarHandleOp", dtype=np.float32, shape=[], shared_name="")()]
    with pytest.raises(StatusError, match="no value yet"):
        read(handles[0])
    for number, handle in enumerate(handles):
        Kernel("AssignVariableOp")(handle, np.float32(number))
    assert list(map(read, handles)) == [0, 1, 2]


def test_a_tensor_array_its_gradient_and_a_stack():
    handle, flow = Kernel("TensorArrayV3", dtype="float32")(2)
    for index in range(2):
        flow = Kernel("TensorArrayWriteV3")(handle, index, index + 0.5, flow)
    gradient, _ = Kernel("TensorArrayGradV3", source="s")(handle, flow)
    for _ in range(2):
        Kernel("TensorArrayWriteV3")(gradient, 0, 3.0, flow)
    assert Kernel("TensorArrayReadV3", dtype="float32")(gradient, 0, flow).item() == 6
    assert Kernel("TensorArrayGatherV3", dtype="float32")(handle, [1, 0], flow).numpy().tolist() == [1.5, 0.5]
    stack = Kernel("StackV2", elem_type="int32")(-1)
    for number in (1, 2):
        Kernel("StackPushV2")(stack, number)
    assert [Kernel("StackPopV2", elem_type="int32")(stack).item() for _ in range(2)] == [2, 1]


def test_a_resource_outlives_its_kernel_and_goes_with_its_handle():
    table = Kernel("MutableHashTableV2", key_dtype="int64", value_dtype="int64")()
    Kernel("LookupTableInsertV2")(table, np.int64([1]), np.int64([5]))
    theirs = tf.raw_ops.LookupTableFindV2(table_handle=table.to_tf(), keys=np.int64(1), default_value=np.int64(0))
    assert theirs == Kernel("LookupTableFindV2")(table, np.int64(1), np.int64(0)).item() == 5

    class Marker(tfraw.ResourceBase):
        def DebugString(self):
            return "marker"

    markers = []
    tfraw.register_op(
        "MakeMarker", outputs=["y: resource"], stateful=True,
        kernel=lambda: (markers.append(weakref.ref(marker := Marker())), marker)[1],
    )  # fmt: skip
    stack = Kernel("StackV2", elem_type=tfraw.DT_RESOURCE)(-1)
    Kernel("StackPushV2")(stack, Kernel("MakeMarker")())
    gc.collect()
    assert markers[0]() is not None
    del stack
    gc.collect()
    assert markers[0]() is None


@pytest.mark.parametrize("cross", [lambda variant: variant, tfraw.from_tf])
def test_a_dataset_writes_to_tensorflows_variable_and_reads_its_table(cross):
    last, table = tf.Variable(np.int64(-1)), tf.lookup.experimental.MutableHashTable(tf.int64, tf.int64, 0)
    table.insert(np.int64(6), np.int64(100))
    dataset = tf.data.Dataset.range(5, 8).map(lambda x: last.assign(x) + table.lookup(x))
    assert elements(cross(tf.data.experimental.to_variant(dataset)), 3) == [5, 106, 7]
    assert last.numpy() == 7


def test_tensorflow_runs_a_dataset_that_writes_to_a_kernels_variable():
    last = variable(np.int64(-1))

    @tf.function(input_signature=[tf.TensorSpec([], tf.int64), tf.TensorSpec([], tf.resource)])
    def remember(x, handle):
        tf.raw_ops.AssignVariableOp(resource=handle, value=x)
        return x

    dataset = Kernel("MapDataset", f=remember, **INTEGERS)(Kernel("RangeDataset", **INTEGERS)(0, 3, 1), [last])
    assert list(tf.data.experimental.from_variant(dataset.to_tf(), tf.TensorSpec([], tf.int64))) == [0, 1, 2]
    assert read(last, np.int64) == 2


def all_ops():
    definitions = tfraw.OpList()
    tfraw.OpRegistry.Global().Export(False, definitions)
    return definitions.to_python().op


def test_every_resource_that_raw_ops_makes_is_there_after_its_kernel_has_gone():
    samples = {"type": tf.int64, "list(type)": [tf.int64], "shape": [], "list(shape)": [[]], "int": 1, "string": ""}
    count = 0
    for op in all_ops():
        if op.input_arg or not op.output_arg or op.output_arg[0].type != tfraw.DT_RESOURCE:
            continue
        attrs = {attr.name: samples.get(attr.type) for attr in op.attr if not attr.HasField("default_value")}
        try:
            theirs = tf.nest.flatten(getattr(tf.raw_ops, op.name)(**attrs))[0]
            tf.raw_ops.DestroyResourceOp(resource=theirs, ignore_lookup_error=False)
        except (tf.errors.OpError, AttributeError, TypeError, ValueError):
            continue
        ours = tf.nest.flatten(Kernel(op.name, **attrs)())[0]
        assert Kernel("DestroyResourceOp", ignore_lookup_error=False)(ours) == ()
        count += 1
    assert count > 20


def ops_on_variables():
    kinds = ("ResourceApply", "ResourceSparseApply", "ResourceScatter", "ResourceGather", "ResourceStrided", "Assign")
    for op in all_ops():
        if op.name.startswith(kinds) and op.input_arg[0].type == tfraw.DT_RESOURCE and "Xla" not in op.name:
            yield op


def test_a_wrong_type_for_a_variable_is_refused_before_the_call():
    handle, ops = variable(np.float32([1, 2])), list(ops_on_variables())
    assert len(ops) > 45
    for op in ops:
        inputs = [
            handle if arg.type == tfraw.DT_RESOURCE else np.ones(2) if arg.type_attr in ("T", "dtype") else [0]
            for arg in op.input_arg
        ]
        attrs = {"dtype": np.float64} if "Gather" in op.name else {}
        with pytest.raises(StatusError, match="double for a variable of float"):
            Kernel(op.name, **attrs)(*inputs)
    Kernel("ResourceApplyGradientDescent")(handle, 1, np.float32([1, 1]))
    assert read(handle) == [0, 1]


def test_a_wrong_type_for_a_variable_is_refused_in_a_function():
    @tf.function(input_signature=[tf.TensorSpec([], tf.resource), tf.TensorSpec(None, tf.float64)])
    def descend(handle, gradient):
        tf.raw_ops.ResourceApplyGradientDescent(var=handle, alpha=np.float64(1), delta=gradient)

    theirs, ours = tf.Variable([1.0, 2.0]), variable(np.float32([1, 2]))
    concrete = Function(descend)
    for function, handle in [(concrete, theirs), (concrete, ours), (Function(concrete.definition), ours)]:
        with pytest.raises(StatusError, match="double for a variable of float"):
            function(handle, np.ones(2))
    assert theirs.assign_add([1, 1]).numpy().tolist() == [2, 3] and read(ours) == [1, 2]


@before("2.23.dev0", "this kernel gives a status")
def test_a_check_in_a_function_raises():
    @tf.function(input_signature=[tf.TensorSpec(None)])
    def cell(x):
        sizes = {"cs_prev": [1, 1], "h_prev": [1, 1], "w": [2, 4], "wci": [1], "wcf": [1], "wco": [1], "b": [4]}
        return tf.raw_ops.LSTMBlockCell(x=x, **{name: tf.ones(size) for name, size in sizes.items()})[-1]

    with pytest.raises(StatusError, match="Check failed"):
        Function(cell)(1.0)
    assert Function(cell)([[1.0]]).numpy() == cell([[1.0]]).numpy()


@before("2.23.dev0", "this kernel may give a status")
def test_what_a_check_may_have_left_locked_raises(tmp_path):
    writers = [Kernel("SummaryWriter")() for _ in range(2)]
    for writer in writers:
        Kernel("CreateSummaryFileWriter")(writer, tmp_path, 1, 1, "")
    with pytest.raises(ValueError, match=r"Check failed|one element"):
        Kernel("WriteHistogramSummary")(writers[0], [1, 2], "tag", 1.0)
    with pytest.raises(StatusError, match="left locked when WriteHistogramSummary failed"):
        Kernel("FlushSummaryWriter")(writers[0])
    assert Kernel("FlushSummaryWriter")(writers[1]) == ()


def lines_of(dataset):
    return elements(dataset, 1, {"output_types": [tf.string], "output_shapes": [[]]})


def read_by_queue(name):
    queue = Kernel("FIFOQueueV2", component_types=[tf.string])()
    Kernel("QueueEnqueueV2")(queue, [name])
    return Kernel("ReaderReadV2")(Kernel("WholeFileReaderV2")(), queue)


def write_computed(name):
    @tf.function(input_signature=[tf.TensorSpec([2], tf.string)])
    def write(parts):
        tf.io.write_file(tf.strings.reduce_join(parts), "new")

    Function(write)([name[:3], name[3:]])


FILE_USES = {
    "WriteFile": lambda name: Kernel("WriteFile")(name, "new"),
    "ReadFile": lambda name: Kernel("ReadFile")(name),
    "MatchingFiles": lambda name: Kernel("MatchingFiles")(name),
    "Save": lambda name: Kernel("Save")(name, ["a"], [1.0]),
    "SaveV2": lambda name: Kernel("SaveV2")(name, ["a"], [""], [1.0]),
    "TextLineDataset": lambda name: lines_of(Kernel("TextLineDataset")(name, "", 0)),
    "SqlDataset": lambda name: Kernel("SqlDataset", **INTEGERS)("sqlite", name, "select 1"),
    "PrintV2": lambda name: Kernel("PrintV2", output_stream=f"file://{name}")("new"),
    "ImmutableConst": lambda name: Kernel("ImmutableConst", dtype="uint8", shape=[1], memory_region_name=name)(),
    "queue": read_by_queue,
    "computed": write_computed,
}


@pytest.mark.parametrize("use", FILE_USES)
def test_a_nul_reaches_no_other_file(use, tmp_path):
    (path := tmp_path / "kept").write_text("old")
    with pytest.raises(StatusError, match="NUL"):
        FILE_USES[use](f"{path}\0.tmp")
    assert (os.listdir(tmp_path), path.read_text()) == (["kept"], "old")


def test_a_path_is_a_file_name(tmp_path):
    Kernel("WriteFile")(path := tmp_path / "é", b"a\0b")
    assert Kernel("ReadFile")(path).item() == lines_of(Kernel("TextLineDataset")([path], "", 0))[0] == b"a\0b"
    assert Kernel("ImmutableConst", dtype="uint8", shape=[1], memory_region_name=path)().item() == ord("a")


def test_destroying_a_variable_of_tensorflows():
    handle = tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[], shared_name="doomed")
    tf.raw_ops.AssignVariableOp(resource=handle, value=1.0)
    assert read(handle) == 1
    Kernel("DestroyResourceOp", ignore_lookup_error=False)(handle)
    assert not tf.raw_ops.VarIsInitializedOp(resource=handle) and not Kernel("VarIsInitializedOp")(handle)


def test_a_checkpoint_is_not_merged_into_itself(tmp_path):
    Kernel("SaveV2")(prefix := str(tmp_path / "c"), ["x"], [""], [1.5])
    with pytest.raises(StatusError, match="into itself"):
        Kernel("MergeV2Checkpoints")([prefix], f"{tmp_path}/./c")
    assert tf.train.load_variable(prefix, "x") == 1.5


def test_what_an_unnamed_area_holds_goes_with_its_kernel():
    def resident():
        return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE")

    item, start = np.ones(1 << 26, np.uint8), resident()
    for _ in range(10):
        Kernel("Stage")([item])
    assert resident() - start < 3 * item.nbytes


def test_summaries_are_written_at_exit(tmp_path):
    run_script(f"""
        import numpy as np
        from tfraw import Kernel

        writer = Kernel("SummaryWriter", shared_name="w")()
        Kernel("CreateSummaryFileWriter")(writer, {str(tmp_path)!r}, 100, 100_000, ".v2")
        Kernel("WriteScalarSummary")(writer, np.int64(1), "loss", np.float32(2))
    """)
    events = tf.compat.v1.train.summary_iterator(str(next(tmp_path.iterdir())))
    assert [value.simple_value for event in events for value in event.summary.value] == [2]
