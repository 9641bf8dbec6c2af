"""The index of the whole wheel: how headers are scanned, and what Python and `tfraw api` learn from it."""

import json
import textwrap

import pytest

from support import older_wheel, run_tfraw, since
from tfraw_codegen.target import find_target
from tfraw_codegen.wheel_index import write_wheel_index
from tfraw_codegen.wheel_index.exports import exported_names
from tfraw_codegen.wheel_index.preprocessing import macros_of
from tfraw_codegen.wheel_index.scanner import scan
from tfraw_ffi import wheel_index
from tfraw_ffi.locate import find_build
from tfraw_ffi.wheel_index import advice, declarations

since_2_21 = since("2.21", "wheels ship other headers and symbols")


@pytest.fixture(scope="module")
def build():
    return find_build()


def scanned(source):
    source = textwrap.dedent(source)
    return [found for found in scan(source, macros_of([source])) if found.kind not in ("constructor", "definition")]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("class A; struct B; enum class C : int;", ""),
        ("namespace a::b { inline namespace v1 { void f(); } }", "namespace a::b, function a::b::f"),
        ('namespace { void hidden(); } extern "C" { void f(); }', "function f"),
        ("class EXPORT A final : public B<int> { int x; public: A(); int y; };", "class A, field A::y"),
        ("struct A { struct B { void f(); }; private: struct C {}; };", "class A, class A::B, method A::B::f"),
        ("class A::B : public C {};", "class A::B"),
        ("template <class T, int N = (1 > 2)> class A {}; template <> class A<int> {};", "class template A"),
        ("template <class T> std::map<T, T> f(T t = {}) { return {}; }", "function template f"),
        ("::a::B* f(void (*callback)(int)); inline void A::g() {}", "function f"),
        ("struct A { A() : x{1}, y(2) {} bool operator<(A) const; friend void f(); };", "class A"),
        (
            "enum A { X = f(1, Z), Y }; enum class B { X };",
            "enum A, enumerator X, enumerator Y, enum B, enumerator B::X",
        ),
        ("using A = B<int>; using b::C; using namespace d; typedef void (*E)(int);", "alias A, alias C, alias E"),
        ("typedef struct A A; typedef struct { int x; } B;", "alias A, class B, field B::x"),
        ("extern const char* const DEVICE_X; constexpr int k[] = {1};", "variable DEVICE_X, variable k"),
        ('[[nodiscard]] MY_DEPRECATED("}") int f() MY_LOCKS(m);', "function f"),
        (
            "// void a();\n/* { */ char b = '{'; auto c = R\"x(\" {)x\"; int d = 1'0;",
            "variable b, variable c, variable d",
        ),
        ("#define A(x) \\\n class x {\n#define B(x)\n#undef B\n#define C (1)\nvoid f();", "function f, macro A"),
        ("#if X\nstruct A : B {\n#else\nstruct A {\n#endif\n};\nvoid f();", "class A, function f"),
        ("#if 0\nvoid f();\n#elif X\nvoid g();\n#else\nvoid h();\n#endif", "function g, function h"),
        ("#define MY_NAMESPACE_OPEN namespace a {\nMY_NAMESPACE_OPEN\nint x; }", "namespace a, variable a::x"),
        ("} void f() { {", "function f"),
    ],
)
def test_what_is_scanned(source, expected):
    assert ", ".join(f"{found.kind} {found.name}" for found in scanned(source)) == expected


def test_a_line_is_that_of_the_name():
    assert [found.line for found in scanned("/*\n*/\n#define A \\\n 1\nSizes\nSize();\nint x;")] == [6, 7]


def test_only_what_is_defined_elsewhere_needs_a_symbol():
    source = """
        void a(int x = 0); inline void b(); void c() {} template <class T> void d(); extern int e; const int f = 1;
        struct S { void g(); virtual void h() = 0; void by_macro(); };
        DEFINE_BODY(S, by_macro)
    """
    assert [found.name for found in scanned(source) if found.needs_symbol] == ["a", "e", "S::g"]


def test_names_are_read_from_symbols():
    symbols = ["_ZNK1a1B1fB5cxx11Ev", "_ZN4absl12lts_202501271CIiE1gEv", "_ZTVN1a1DE", "_Z1h1X", "plain", "_ZSt3foov"]
    assert exported_names(symbols) == {"a", "a::B", "a::B::f", "absl", "absl::C", "a::D", "h", "plain"}


@pytest.mark.parametrize(
    ("name", "cpp", "kind", "header"),
    [
        ("xla::Shape", "xla::Shape", "class", "xla/shape.h"),
        ("xla.Shape", "xla::Shape", "class", "xla/shape.h"),
        ("Var", "tensorflow::Var", "class", "tensorflow/core/framework/resource_var.h"),
        ("tensorflow::Var::tensor", "tensorflow::Var::tensor", "method", "tensorflow/core/framework/resource_var.h"),
        ("::TFE_NewExecutor", "TFE_NewExecutor", "function", "tensorflow/c/eager/c_api_experimental.h"),
        ("data.DatasetBase", "tensorflow::data::DatasetBase", "class", "tensorflow/core/framework/dataset.h"),
        ("protobuf.Any", "google::protobuf::Any", "class", "google/protobuf/any.pb.h"),
        ("absl::Span<const int>", "absl::Span", "class template", "absl/types/span.h"),
        ("REGISTER_OP", "REGISTER_OP", "macro", "tensorflow/core/framework/op.h"),
        ("tensorflow::ProfilerSession", "tsl::ProfilerSession", "class", "tsl/profiler/lib/profiler_session.h"),
        ("register_op_.OpDefBuilderWrapper", "tensorflow::register_op::OpDefBuilderWrapper", "class", None),
    ],
)
def test_a_name_gives_its_header(build, name, cpp, kind, header):
    best = declarations(build, name)[0]
    assert best[:3] == (cpp, kind, header or best.header)
    lines = (build.tensorflow_package / "include" / best.header).read_text().splitlines()
    assert cpp.rpartition("::")[2] in lines[best.line - 1]


@pytest.mark.parametrize("name", ["Shape", "::Var", "xla", "xla.shape", "", "::", "a\tb\n", "\udc80", "~~~", "<"])
def test_only_a_whole_path_is_declared(build, name):
    assert declarations(build, name) == []


def test_a_header_that_ships_twice_is_given_once(build):
    assert [found.header for found in declarations(build, "xla::Shape")] == ["xla/shape.h"]


@pytest.mark.parametrize(
    ("path", "phrase"),
    [
        ("xla.Shape", 'tfraw.include("xla/shape.h") binds xla::Shape.'),
        ("xla.ShapeProto.dimensions", 'tfraw.include("xla/xla_data.pb.h") binds xla::ShapeProto.'),
        ("XlaBuilder", 'xla::XlaBuilder (tfraw.include("xla/'),
        ("Shape", "xla::Shape (tfraw.include"),
        ("xla", "namespace of this wheel. `tfraw api 'xla.*'`"),
        ("REGISTER_OP", "use it in tfraw.cpp"),
        ("size", "`tfraw api size` finds"),
        ("xla.NoSuchName", "No header of this wheel declares NoSuchName."),
        pytest.param("ClientSession", "exports none of its symbols", marks=since_2_21),
        pytest.param("checkpoint.CheckpointReader", "but lacks its header", marks=since_2_21),
    ],
)
def test_advice(build, path, phrase):
    assert phrase in advice(build, path)


@pytest.mark.parametrize("contents", [None, b"", b"[]\n", b"\xff\n", b"{}\nVar\tdamaged\n"])
def test_a_missing_or_damaged_index_is_empty(build, tmp_path, contents):
    if contents is not None:
        (tmp_path / "table").mkdir()
        (tmp_path / wheel_index.PATH).write_bytes(contents)
    other = build._replace(path=tmp_path)
    assert (declarations(other, "Var"), advice(other, "Var")) == ([], "")


@pytest.mark.parametrize("version", ["2.16.2", "1.15.5"])
@pytest.mark.long
def test_an_older_wheel(build, tmp_path, version):
    write_wheel_index(find_target(older_wheel(version)), tmp_path)
    for name in ("tensorflow::Var", "google::protobuf::Any", "absl::Span", "REGISTER_OP"):
        assert [found.name for found in declarations(build._replace(path=tmp_path), name)] == [name]


def in_wheel(pattern):
    found = json.loads(run_tfraw("api", "--json", pattern, check=True).stdout)["wheel"]
    return {name["cpp"]: name for name in found}


def test_api_gives_the_include_line_and_counts_the_rest():
    blocks = run_tfraw("api", "xla::Shape", check=True).stdout.split("\n\n")
    assert any(block.startswith('class xla::Shape\n  Bind with: tfraw.include("xla/shape.h")') for block in blocks)
    assert sum("Bind with" in block for block in blocks) <= 20 and blocks[-1].startswith("The wheel has ")


def test_api_repeats_only_the_handles_of_the_build():
    found = in_wheel("*")
    assert not {"tensorflow::Tensor", "tensorflow::Tensor::dims", "tensorflow::DT_FLOAT", "TF_NewStatus"} & {*found}
    assert any(name["handle"] for name in found.values()) and not found["xla::Literal"]["handle"]


@since_2_21
def test_api_says_what_the_wheel_lacks():
    found = in_wheel("tensorflow::C*")
    assert found["tensorflow::ClientSession"]["lacks"] == "symbol"
    assert found["tensorflow::checkpoint::CheckpointReader"]["lacks"] == "header"
    assert not any(name["lacks"] for cpp, name in found.items() if cpp.startswith("tensorflow::ConfigProto"))


def test_api_says_that_the_wheel_has_no_such_name():
    done = run_tfraw("api", "NoSuchName")
    assert done.returncode == 1 and "the wheel has no such name" in done.stderr
