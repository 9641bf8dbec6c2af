"""Functions and datasets in a process that never imports tensorflow."""

import sys

import numpy as np
import pytest

import tfraw
from tfraw import Function, FunctionDef, Kernel


def binary(name, op, constant, output="z", result="DT_INT64"):
    """`op(x, constant)` on int64."""
    return FunctionDef.from_text(f"""
        signature {{ name: "{name}" input_arg {{ name: "x" type: DT_INT64 }}
            output_arg {{ name: "y" type: {result} }} }}
        node_def {{ name: "c" op: "Const" attr {{ key: "dtype" value {{ type: DT_INT64 }} }}
            attr {{ key: "value" value {{ tensor {{ dtype: DT_INT64 tensor_shape {{}} int64_val: {constant} }} }} }} }}
        node_def {{ name: "op" op: "{op}" input: ["x", "c:output:0"] attr {{ key: "T" value {{ type: DT_INT64 }} }} }}
        ret {{ key: "y" value: "op:{output}:0" }}""")


TWICE = FunctionDef.from_text("""
    signature { name: "Twice" input_arg { name: "x" type: DT_INT64 } output_arg { name: "y" type: DT_INT64 } }
    node_def { name: "a" op: "Step" input: "x" } node_def { name: "b" op: "Step" input: "a:y:0" }
    ret { key: "y" value: "b:y:0" }""")
NUMBERS = {"output_types": [tfraw.DT_INT64], "output_shapes": [[]]}


@pytest.fixture(autouse=True)
def _tensorflow_stays_out():
    yield
    assert "tensorflow" not in sys.modules


def elements(dataset, spec):
    iterator = Kernel("AnonymousIteratorV3", **spec)()
    Kernel("MakeIterator")(dataset, iterator)
    get_next, found = Kernel("IteratorGetNext", **spec), []
    with pytest.raises(tfraw.StatusError, match="OUT_OF_RANGE"):
        while True:
            found.append(get_next(iterator)[0].numpy().tolist())
    return found


def test_a_function_def_with_each_form_of_library():
    step, proto = binary("Step", "AddV2", 3), tfraw.FunctionDefLibrary()
    proto.add_function().CopyFrom(step)
    definitions = tfraw.FunctionLibraryDefinition(tfraw.OpRegistry.Global(), proto)
    for library in ([step], proto, proto.to_python(), definitions):
        assert Function(TWICE, library)([1, 2]).numpy().tolist() == [7, 8]
    assert Function(TWICE.to_python(), library=[step])(x=1).item() == 7


def test_equal_names_in_two_libraries_do_not_meet():
    assert [Function(TWICE, [binary("Step", "Mul", factor)])(1).item() for factor in (2, 3, 4)] == [4, 9, 16]


def test_a_function_for_several_types():
    negate = Function(
        FunctionDef.from_text("""
            signature { name: "Negate" input_arg { name: "x" type_attr: "T" } attr { name: "T" type: "type" }
                output_arg { name: "y" type_attr: "T" } output_arg { name: "same" type_attr: "T" } }
            node_def { name: "n" op: "Neg" input: "x" attr { key: "T" value { placeholder: "T" } } }
            ret { key: "y" value: "n:y:0" } ret { key: "same" value: "x" }""")
    )
    for x in (np.int32([1, 2]), np.float64([0.5])):
        assert [each.numpy().tolist() for each in negate(x)] == [(-x).tolist(), x.tolist()]


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: Function(TWICE)(1), tfraw.StatusError, "Step"),
        (lambda: Function(binary("Step", "AddV2", 1, "nothing"))(1), tfraw.StatusError, "nothing"),
        (lambda: Function(binary("Step", "AddV2", 1))(1, 2), tfraw.StatusError, "not 2"),
        (lambda: Function(TWICE, [binary("Step", "Mul", 1), binary("Step", "Mul", 2)]), tfraw.StatusError, "Step"),
        (lambda: Function(np.sin), TypeError, "expected a FunctionDef"),
        (lambda: Function(TWICE, tfraw.GraphDef()), TypeError, "expected a FunctionDefLibrary"),
        (lambda: Kernel("While", cond=TWICE), tfraw.StatusError, "needs its attribute body"),
        (lambda: Kernel("While", cond=1, body=TWICE), tfraw.StatusError, "needs a func"),
        (lambda: tfraw.from_tf(np.ones(1)), TypeError, "expected a tf"),
    ],
)
def test_mistakes_raise(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()


def test_long_loops_and_branches():
    below, step = binary("Below", "Less", 20_000, result="DT_BOOL"), binary("Step", "AddV2", 1)
    loop = Kernel("While", cond=below, body="Twice", library=[TWICE, step])
    assert [loop([np.int64(start)])[0].item() for start in (0, 1)] == [20_000, 20_001]
    case = Kernel("Case", branches=[step, binary("Triple", "Mul", 3)], Tout=[tfraw.DT_INT64])
    assert [case(index, [np.int64(5)])[0].item() for index in (0, 1)] == [6, 15]
    count = FunctionDef.from_text("""
        signature { name: "Count" input_arg { name: "i" type: DT_INT32 } input_arg { name: "x" type: DT_INT64 }
            output_arg { name: "y" type: DT_INT64 } }
        node_def { name: "a" op: "Step" input: "x" } ret { key: "y" value: "a:y:0" }""")
    assert Kernel("For", body=count, library=[step])(0, 20_000, 1, [np.int64(0)])[0].item() == 20_000


def test_a_failure_in_a_body_leaves_the_kernel_usable():
    divide = FunctionDef.from_text(
        binary("Divide", "Div", 6).to_text().replace('"x"\n  input: "c:output:0"', '"c:output:0"\n  input: "x"')
    )
    branch = Kernel("If", then_branch=divide, else_branch=divide, Tout=[tfraw.DT_INT64])
    with pytest.raises(tfraw.StatusError, match="zero"):
        branch(True, [np.int64(0)])
    assert branch(True, [np.int64(2)])[0].item() == 3


def test_a_pipeline_over_arrays_outlives_its_kernels():
    values = np.arange(23)
    dataset = Kernel("TensorSliceDataset", output_shapes=[[]])([values])
    dataset = Kernel("FilterDataset", predicate=binary("Keep", "Greater", 2, result="DT_BOOL"), **NUMBERS)(dataset, [])
    dataset = Kernel("MapDataset", f=binary("Step", "Mul", 2), **NUMBERS)(dataset, [])
    dataset = Kernel("ParallelMapDatasetV2", f=TWICE, library=[binary("Step", "AddV2", 1)], **NUMBERS)(dataset, [], 3)
    batches = NUMBERS | {"output_shapes": [[None]]}
    dataset = Kernel("PrefetchDataset", **batches)(Kernel("BatchDatasetV2", **batches)(dataset, 5, False), 2)
    assert elements(dataset, batches) == (values[3:] * 2 + 2).reshape(4, 5).tolist()


def test_a_profile_sees_kernels_and_functions():
    function, kernel = Function(binary("Step", "Mul", 2)), Kernel("Sqrt")
    function(1)
    with tfraw.profile() as profile:
        for _ in range(3):
            kernel(function(1).numpy().astype("f4"))
    assert (profile.usage()["Sqrt"].calls, profile.usage()["Mul"].calls) == (3, 3)
