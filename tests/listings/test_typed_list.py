import pytest

from tfraw_codegen.listings.model import Annotation


@pytest.mark.parametrize(
    ("line", "signature"),
    [
        ("Tensor.dim_size(int d)", "Tensor.dim_size(int d)"),
        ("Tensor.dim_size(int)", "Tensor.dim_size(int)"),
        ("Tensor.dim_size", "Tensor.dim_size(...)"),
        ("Tensor#dim_size( int  d );", "Tensor.dim_size(int d)"),
        ("tensorflow::Tensor::dim_size(int d)  // rows", "Tensor.dim_size(int d)"),
        ("- `Tensor.dim_size(int d)`", "Tensor.dim_size(int d)"),
        ("1. Tensor.dims()  # rank", "Tensor.dims()"),
        ("public native long org.bytedeco.tensorflow.Tensor.dim_size(int d)", "long Tensor.dim_size(int d)"),
        (
            "Tensor.f(java.util.List<java.lang.String> a,\n    int b [], Tensor ... c)",
            "Tensor.f(List<String> a, int[] b, Tensor... c)",
        ),
        ("<T extends A & B> T Tensor.get(Map<T, ?> m)", "T Tensor.get(Map<T,?> m)"),
        ("Tensor(int type)", "new Tensor(int type)"),
        ("Tensor.FromProto(...)", "Tensor.FromProto(...)"),
        ("Tensor(...)", "new Tensor(...)"),
        ("static int ConcatV2.kAxis", "static int ConcatV2.kAxis"),
        ("new\tTensor()", "new Tensor()"),
        ("Tensor.Tensor()", "new Tensor()"),
        ("Stage.Attrs.Attrs()", "new Stage.Attrs()"),
        ("Stage.Capacity(long x)", "Stage.Capacity(long x)"),
        ("cpu_allocator()", "tensorflow.cpu_allocator()"),
        ("cpu_allocator", "tensorflow.cpu_allocator(...)"),
        ("tensorflow.CreateOpKernel", "tensorflow.CreateOpKernel(...)"),
        ("org.bytedeco.tensorflow.global.tensorflow.cpu_allocator()", "tensorflow.cpu_allocator()"),
        ("static final int OpKernelContext.Params.kNeverForward", "static int OpKernelContext.Params.kNeverForward"),
        ("@Cast(\u201cchar**\u201d) Pointer A.b()", '@Cast("char**") Pointer A.b()'),
    ],
)
def test_entry(read, line, signature):
    listing = read(line)
    assert [member.signature() for member in listing.members] == [signature]
    assert listing.problems == ()
    assert read(signature).members == listing.members


def test_a_capital_letter_tells_a_class_from_a_member(read):
    listing = read("Tensor\nOpKernelContext.Params\nTensorShape.dim_size\nclass Status")
    assert [(c.name, c.whole) for c in listing.classes] == [
        ("Tensor", True),
        ("OpKernelContext.Params", True),
        ("Status", False),
    ]
    assert [(m.owner, m.name, m.any_overload) for m in listing.members] == [("TensorShape", "dim_size", True)]


def test_annotation_values(read):
    (member,) = read(r'@Cast(value={"a(", "b\""}) @p.Name(value="x\u0041") @A(k=@B(1), j=C.class) int A.b()').members
    assert member.annotations == (
        Annotation("Cast", r'{"a(","b\""}'),
        Annotation("Name", "xA"),
        Annotation("A", "k=@B(1),j=C.class"),
    )


def test_mentions_merge_in_order_of_first_appearance(read):
    listing = read("A.b(int)\nA.c()\n@ByVal static X A.b(@Const int n)\nA.b(int other)")
    assert [member.signature() for member in listing.members] == ["@ByVal static X A.b(@Const int n)", "A.c()"]
    assert listing.members[0].location.line == 1


@pytest.mark.parametrize(
    "broken",
    [
        "A.b(int x",
        "A.b(int x,",
        "A.b(int x))",
        "A.b(const T& x)",
        "A.b(unsigned int)",
        "A.b() A.c()",
        "A b",
        "A, B",
        "A.b(",
    ],
)
def test_a_broken_entry_is_reported_and_spares_its_neighbours(read, broken):
    listing = read(f"A.first()\n\n{broken}\nA.last(int x)\nTensor")
    assert [member.name for member in listing.members] == ["first", "last"]
    assert [(p.location.line, p.text) for p in listing.problems] == [(3, broken)]


def test_a_title_is_skipped(read):
    listing = read("Members that we need\n====\n\nTensor.dims()")
    assert (len(listing.members), listing.classes, listing.problems) == (1, (), ())


def test_json_record(read):
    record = read("\nOpKernelContext.Params.step_id(long setter)").members[0].as_json()
    assert (record["owner"], record["name"], record["params"]) == ("OpKernelContext.Params", "step_id", ["long"])
    assert record["location"].endswith("listing.txt:2")


def test_lines_indented_below_a_class_are_its_members(read):
    listing = read("- class Tensor\n  - Tensor()\n  - NumElements()\n  - dims\n- cpu_allocator()")
    assert [member.signature() for member in listing.members] == [
        "new Tensor()",
        "Tensor.NumElements()",
        "Tensor.dims(...)",
        "tensorflow.cpu_allocator()",
    ]
