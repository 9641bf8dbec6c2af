"""What a newcomer meets: printed objects, misspelt names, file names and help()."""

import importlib.util
import inspect
import pydoc
import re
from pathlib import Path

import pytest

import tfraw
from support import run
from tfraw import DT_FLOAT, ops


@pytest.fixture
def scope():
    return tfraw.Scope.NewRootScope()


def test_a_graph_and_its_parts_print_names_and_types(scope):
    layer = scope.NewSubScope("layer").WithDevice("/CPU:0")
    x = ops.Placeholder(scope.WithOpName("x"), DT_FLOAT)
    top = ops.TopK(layer.WithOpName("top"), x, 2)
    node = top.operation().node()
    edges = {edge.dst_input(): edge for edge in node.in_edges()}
    names = "3 ops: 'x', 'layer/Const/Const', 'layer/top'"
    printed = {
        "<Placeholder 'x' -> DT_FLOAT>": x,
        "<TopK 'layer/top' TopKV2 -> DT_FLOAT, DT_INT32>": top,
        "<Operation 'layer/top' TopKV2 -> DT_FLOAT, DT_INT32>": top.operation(),
        "<Node 'layer/top' TopKV2 -> DT_FLOAT, DT_INT32>": node,
        "<Output 'layer/top:1' DT_INT32 of TopKV2>": top.indices(),
        "<Input 'x:0' DT_FLOAT of Placeholder>": x.asInput(),
        "<InputTensor 'layer/top:1' DT_INT32 of TopKV2>": tfraw.InputTensor(node, 1),
        "<Edge 'x:0' -> 'layer/top:0' DT_FLOAT>": edges[0],
        "<Edge 'x' -> 'layer/top' control>": scope.graph().AddControlEdge(x.node(), node),
        f"<Graph of {names}>": scope.graph(),
        f"<Scope root, graph of {names}>": scope,
        f"<Scope 'layer', op name 'next', on '/CPU:0', graph of {names}>": layer.WithOpName("next"),
        "<MatMul.Attrs transpose_a=False, transpose_b=True": ops.MatMul.TransposeB(True),
    }
    assert [repr(value)[: len(text)] for text, value in printed.items()] == list(printed)
    assert str(node) == repr(node)


def test_the_c_apis_graphs_print_too():
    graph, status = tfraw.TF_NewGraph(), tfraw.TF_NewStatus()
    description = tfraw.TF_NewOperation(graph, "Placeholder", "x")
    tfraw.TF_SetAttrType(description, "dtype", tfraw.TF_FLOAT)
    operation = tfraw.TF_FinishOperation(description, status)
    assert list(map(repr, (graph, operation, tfraw.TF_Output(operation, 0), tfraw.TF_Output()))) == [
        "<TF_Graph of 1 op: 'x'>",
        "<TF_Operation 'x' Placeholder -> TF_FLOAT>",
        "<TF_Output 'x:0' TF_FLOAT of Placeholder>",
        "<TF_Output (empty)>",
    ]


def test_printing_is_safe_in_every_state():
    script = """if True:
        import tfraw
        scope = tfraw.Scope.NewRootScope()
        op = tfraw.ops.Neg(scope, 1)
        output, node, graph, edge = op.y(), op.node(), scope.graph(), next(iter(op.node().in_edges()))
        odd = [tfraw.Output(node, 7), tfraw.OutputTensor(node, 7), tfraw.Output(), tfraw.Operation(), tfraw.Node.null()]
        odd += [tfraw.TF_Output.array(0), tfraw.OutputTensor()]
        print(*map(repr, odd), sep="\\n")
        graph.RemoveNode(node)
        scope.UpdateStatus(tfraw.Status(3, "spoilt"))
        print(*map(repr, (op, output, node, edge, graph, scope)), sep="\\n")
        scope.close()
        print(repr(scope))
    """
    lines = run("-c", script).stdout.splitlines()
    assert len(lines) == 14 and lines[2:4] == ["<Output (empty)>", "<Operation (empty)>"]
    assert not any("Neg'" in line for line in lines[7:]) and "spoilt" in lines[-2]
    assert lines[-1] == "<Scope that is closed>"


@pytest.mark.parametrize(
    ("module", "typed", "meant"),
    [
        (tfraw, "Tensro", "Did you mean tfraw.Tensor or tfraw.tensor?"),
        (tfraw, "DT_FLAOT", "Did you mean tfraw.DT_FLOAT?"),
        (tfraw, "ScopeSesion", "Did you mean tfraw.ScopeSession?"),
        (tfraw, "Matmul", "Did you mean tfraw.ops.MatMul?"),
        (ops, "mat_mul", "Did you mean tfraw.ops.MatMul?"),
        (ops, "Placholder", "Did you mean tfraw.ops.Placeholder?"),
        (ops, "TopKV2", "Did you mean tfraw.ops.TopK?"),
        (tfraw, "ClientSession", "Use tfraw.ScopeSession"),
    ],
)
def test_a_misspelt_name_gets_a_suggestion(module, typed, meant):
    with pytest.raises(AttributeError, match=re.escape(meant)):
        getattr(module, typed)
    with pytest.raises(ImportError, match=re.escape(meant)):
        exec(f"from {module.__name__} import {typed}")
    assert importlib.util.find_spec(f"{module.__name__}.{typed}") is None


def test_a_name_like_no_other_gets_none():
    with pytest.raises(AttributeError) as raised:
        _ = tfraw.Xyzzyplugh
    assert "Did you mean" not in str(raised.value)


@pytest.mark.parametrize(
    ("typed", "meant"), [("Tensor().dim_szie", "dim_size"), ("ops.MatMul.TransposB", "TransposeB")]
)
def test_python_itself_suggests_a_member(typed, meant):
    assert f"Did you mean: '{meant}'?" in run("-c", f"import tfraw; tfraw.{typed}", check=False).stderr


def test_a_misspelt_op_or_attribute_gets_a_suggestion():
    with pytest.raises(tfraw.StatusError, match=r"(?s)NOT_FOUND.* Did you mean MatMul\?"):
        tfraw.Kernel("Matmul")
    with pytest.raises(tfraw.StatusError, match=r"Did you mean Softmax\?"):
        tfraw.NodeDefBuilder("node", "Sofmax").Finalize(tfraw.NodeDef()).check()
    with pytest.raises(tfraw.StatusError, match=r"Did you mean transpose_b\?"):
        tfraw.Kernel("MatMul", transposeB=True)


ENV = tfraw.Env.Default
TAKE_A_FILE = {
    "fname": lambda path: tfraw.WriteStringToFile(ENV(), path, "x"),
    "dirname": lambda path: ENV().RecursivelyCreateDir(path),
    "src": lambda path: ENV().RenameFile(path, "/"),
    "target": lambda path: ENV().CopyFile("/no such file", path),
    "pattern": lambda path: ENV().GetMatchingPaths(path, []),
    "list": lambda path: ENV().FilesExist(["/", path], None),
    "checkpoint": lambda path: tfraw.BundleReader(ENV(), path),
    "model": lambda path: tfraw.MaybeSavedModelDirectory(path),
    "c string": lambda path: (tfraw.TF_DeleteFile(path, status := tfraw.TF_NewStatus()), status.ok()),
    "message": lambda path: tfraw.AssetFileDef().set_filename(path),
    "field": lambda path: ops.FixedUnigramCandidateSampler.Attrs().vocab_file_(path),
    "attribute": lambda path: ops.FixedUnigramCandidateSampler.VocabFile(path),
    "input": lambda path: ops.ReadFile(tfraw.Scope.NewRootScope(), path),
    "inputs": lambda path: ops.MatchingFiles(tfraw.Scope.NewRootScope(), ["a", path]),
}


@pytest.mark.parametrize("call", TAKE_A_FILE.values(), ids=TAKE_A_FILE)
def test_a_file_name_may_be_a_path_and_has_no_nul(call, tmp_path):
    for name in (f"{tmp_path}/a\0b", f"{tmp_path}/a\0b".encode(), tmp_path / "a\0b"):
        with pytest.raises(ValueError, match="NUL"):
            call(name)
    assert list(tmp_path.iterdir()) == []
    if isinstance(result := call(tmp_path / "a"), tfraw.Status):
        result.ok()


def test_contents_and_keys_keep_their_nuls(scope, tmp_path):
    tfraw.WriteStringToFile(ENV(), tmp_path / "a", "a\0b").check()
    write = ops.WriteFile(scope, tmp_path / "b", b"c\0d")
    with tfraw.ScopeSession(scope) as session:
        session.run(targets=write)
    assert [Path(tmp_path, name).read_bytes() for name in "ab"] == [b"a\0b", b"c\0d"]
    writer = tfraw.BundleWriter(ENV(), tmp_path / "checkpoint")
    writer.Add("a\0b", tfraw.Tensor(1)).check()
    writer.Finish().check()
    assert tfraw.BundleReader(ENV(), tmp_path / "checkpoint").Contains("a\0b")


@pytest.mark.parametrize(
    ("make", "name", "value", "read", "changes"),
    [
        (ops.Stage.Attrs, "Capacity", 2, lambda attrs: attrs.capacity_(), False),
        (ops.Stage.Attrs, "capacity_", 2, lambda attrs: attrs.capacity_(), True),
        (tfraw.Scope.NewRootScope, "WithDevice", "/CPU:0", repr, False),
        (tfraw.NodeDef, "set_name", "a", repr, True),
        (lambda: tfraw.NodeDefBuilder("a", "NoOp"), "Device", "/CPU:0", lambda b: finalized(b).device(), True),
        (lambda: tfraw.PartialTensorShape([1]), "Concatenate", 2, repr, False),
    ],
)
def test_help_tells_a_builder_from_a_setter(make, name, value, read, changes):
    subject = make()
    before, text = read(subject), inspect.getdoc(getattr(type(subject), name)).lower()
    getattr(subject, name)(value)
    assert (read(subject) != before) == changes
    assert ("changes this object" in text, "leaves this object as it is" in text) == (changes, not changes)


def finalized(builder):
    builder.Finalize(node := tfraw.NodeDef()).check()
    return node


@pytest.mark.parametrize("module", [tfraw, ops])
def test_help_on_a_module_is_a_page_and_dir_has_every_name(module):
    assert len(pydoc.render_doc(module).splitlines()) < 80 and len(dir(module)) > 500


def test_help_on_tfraw_names_every_helper():
    assert vars(tfraw)["_LAZY"].keys() <= {*re.findall(r"\w+", pydoc.render_doc(tfraw, renderer=pydoc.plaintext))}


def test_help_starts_with_the_headers_summary():
    summaries = [inspect.getdoc(each).split("\n\n")[1] for each in (tfraw.Tensor.Slice, tfraw.Tensor.SubSlice)]
    assert summaries[0] == "Slice this tensor along the 1st dimension."  # A blank line follows it in the header.
    assert summaries[1].startswith("Select a subslice")


def test_an_object_offers_its_own_members_for_completion():
    tensor = tfraw.Tensor(1.0)
    assert {"Slice", "numpy", "close"} <= {*dir(tensor)} and not {"malloc", "position", "hashCode"} & {*dir(tensor)}
    assert tensor.position() == 0 and "position" in dir(tfraw.Tensor.array(2))
    assert "limit" in dir(tfraw.IntPointer(1))
