"""The headers, the cdef files, the manifest and the library describe one interface."""

import json
import re

import cffi
import jsonschema
import pytest

from support import EXAMPLES, ROOT, run_script

WARNINGS = ("-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only")
RUN = "tfraw_Session__Run__StringTensorPairVector_cref__StringVector_cref__StringVector_cref__TensorVector_ptr"


def every_function(manifest):
    return manifest["functions"] + manifest["runtime"]["functions"]


def areas_of(manifest):
    return sorted({function["area"] for function in manifest["functions"]})


def values_in(function):
    for value in (*function["params"], function["result"]):
        yield value
        yield from values_in(value["callback"]) if "callback" in value else ()


@pytest.mark.parametrize("language", [("cc", "-xc", "-std=c99"), ("c++", "-xc++", "-std=c++11"), ("c++", "-xc++")])
def test_the_headers_compile(tool, build, language):
    tool(*language, *WARNINGS, f"-I{build}/include", "-", input='#include "tfraw.h"\n' * 2)


def test_an_area_compiles_alone(tool, build, manifest):
    headers = [build / f"include/tfraw/{area}.h" for area in areas_of(manifest)[::25]]
    tool("cc", "-xc", "-std=c99", *WARNINGS, f"-I{build}/include", *headers)


def test_the_manifest_has_the_types_and_values_of_the_headers(tool, build, manifest):
    """C rejects a second declaration that differs from the first."""
    lines = ['#include "tfraw.h"']
    for function in every_function(manifest):
        params = ", ".join(param["c_type"] for param in function["params"]) or "void"
        lines.append(f"{function['result']['c_type']} {function['symbol']}({params});")
    constants = {value["c_name"]: value["value"] for enum in manifest["enums"] for value in enum["values"]}
    for name, value in (constants | manifest["runtime"]["constants"]).items():
        lines.append(f'_Static_assert({name} == {value}{"ULL" if value >= 2**63 else "LL"}, "");')
    tool("cc", "-xc", "-std=c11", *WARNINGS, f"-I{build}/include", "-", input="\n".join(lines))


def test_the_library_exports_what_the_manifest_lists_and_needs_no_python(tool, build, manifest):
    library = build / manifest["library"]
    exported = tool("nm", "-D", "--defined-only", "-g", "--format=just-symbols", library).stdout.split()
    assert sorted(exported) == sorted(function["symbol"] for function in every_function(manifest))
    assert all(symbol.startswith("tfraw_") for symbol in exported)
    assert not re.search(r" _?Py", tool("nm", "-D", "--undefined-only", library).stdout)
    assert not re.search(r"libpython|not found", tool("ldd", library).stdout)


def test_each_cdef_file_has_the_declarations_of_its_header(build, manifest):
    symbols = {}
    for function in manifest["functions"]:
        symbols.setdefault(function["area"], []).append(function["symbol"])
    for area, expected in symbols.items():
        header = re.sub(r"/\*.*?\*/", "", (build / f"include/tfraw/{area}.h").read_text(), flags=re.DOTALL)
        declarations = (build / f"cdef/{area}.cdef").read_text().splitlines()
        assert declarations == [line for line in header.splitlines() if line.endswith(";")]
        assert [re.search(r"(\w+)\(", line)[1] for line in declarations] == expected


def test_cffi_reads_the_cdef_files(build):
    ffi = cffi.FFI()
    areas = ("types", "tensorflow_core_framework_tensor", "containers/Fn")
    ffi.cdef("".join((build / f"cdef/{area}.cdef").read_text() for area in areas))
    lib = ffi.dlopen(str(build / "lib/libtfraw.so"))
    tensor = ffi.gc(lib.tfraw_Tensor__new__int32(7, ffi.NULL), lib.tfraw_Tensor__delete)
    assert lib.tfraw_Tensor__dtype_const(tensor, ffi.NULL) == lib.TFRAW_DataType_DT_INT32
    assert ffi.cast("int32_t*", lib.tfraw_Tensor__data_const(tensor, ffi.NULL))[0] == 7


def test_luajit_has_room_for_any_area(tool, build, manifest):
    script = 'for i = 1, #arg do require("ffi").cdef(io.open(arg[i]):read("*a")) end'
    files = sorted((build / f"cdef/{area}.cdef" for area in areas_of(manifest)), key=lambda path: path.stat().st_size)
    batches = [[]]
    for path in files:  # A process for each megabyte, or for each larger file.
        if sum(other.stat().st_size for other in (*batches[-1], path)) > 1_000_000:
            batches.append([])
        batches[-1].append(path)
    for batch in batches:
        tool("luajit", "-", build / "cdef/types.cdef", *batch, input=script)


def test_a_comment_gives_the_signature_and_the_owners(build):
    header = (build / "include/tfraw/tensorflow_core_public_session.h").read_text()
    comment = header.partition(" tfraw_NewSession__SessionOptions_cref__Session_ptr_ptr(")[0].rpartition("/*")[2]
    assert "tensorflow::NewSession(const tensorflow::SessionOptions& options, tensorflow::Session** out_se" in comment
    assert "`out_session` receives an object that the caller must release with tfraw_Session__delete." in comment
    assert "The caller owns the result: release it with tfraw_Status__delete. NULL means OK." in comment


def test_a_comment_has_tensorflows_own_and_what_c_must_see_to(build, manifest):
    def comment(area, symbol):
        return (build / f"include/tfraw/{area}.h").read_text().partition(f" {symbol}(")[0].rpartition("/*")[2]

    shape = comment("tensorflow_core_framework_tensor", "tfraw_Tensor__shape_const")
    assert "Returns the shape of the tensor." in shape and "a view of `self`, which must outlive it." in shape
    clear = comment("tensorflow_core_framework_graph_pb", "tfraw_GraphDef__Clear")
    assert "It may free parts of `self`, which ends their views." in clear
    assert "Returns the shape of the tensor." in {function.get("comment") for function in manifest["functions"]}
    sentences = {effect["says"] for function in manifest["functions"] for effect in function.get("effects", ())}
    assert any("must stay alive" in each for each in sentences)
    assert [each for each in sentences if re.search("keeps|stays alive", each)] == []


def test_every_function_pointer_has_a_typedef(tool, build, manifest):
    pointers = [param for function in manifest["functions"] for param in function["params"] if "callback" in param]
    lines = ["#include <type_traits>", '#include "tfraw/types.h"']
    lines += (f"static_assert(std::is_same_v<{param['typedef']}, {param['c_type']}>);" for param in pointers)
    for pointer in manifest["runtime"]["function_pointers"]:
        params = ", ".join(param["c_type"] for param in pointer["params"])
        lines.append(
            f"static_assert(std::is_same_v<{pointer['symbol']}, {pointer['result']['c_type']} (*)({params})>);"
        )
    tool("c++", "-xc++", "-std=c++17", "-fsyntax-only", f"-I{build}/include", "-", input="\n".join(lines))
    assert {"tfraw_Fn__callback", "tfraw_fn__void__void_ptr__uint64__void_ptr"} <= {
        each["typedef"] for each in pointers
    }
    assert [path for path in build.glob("cdef/**/*.cdef") if "(*" in path.read_text()] == [build / "cdef/types.cdef"]


def test_all_that_the_manual_names_is_in_the_header_the_cdef_files_and_the_manifest(tool, build):
    named = set(re.findall(r"\b(?:tfraw_|TFRAW_)\w+", (ROOT / "docs/embedding.md").read_text()))
    named = {name for name in named if not re.search("NAME|_X_|mine|tfraw_shim_|TFRAW_BUILD|TFRAW_LIB_DIR", name)}
    assert "tfraw_exchange" in named
    header = tool("cc", "-E", "-P", f"-I{build}/include", build / "include/tfraw.h").stdout
    cdefs = "".join(path.read_text() for path in build.glob("cdef/**/*.cdef"))
    for text in (header, cdefs, (build / "tfraw.json").read_text()):
        assert [name for name in named if name not in text] == []


def test_the_manifests_structs_have_the_headers_layout(tool, build, manifest):
    lines = ['#include "tfraw.h"']
    for struct in manifest["runtime"]["structs"]:
        name, fields = struct["c_name"], struct["fields"]
        members = "".join(f"{field['abi_type']} {field['name']}[{field.get('extent', 1)}]; " for field in fields)
        lines.append(
            f'struct my_{name} {{ {members}}}; _Static_assert(sizeof(struct my_{name}) == sizeof({name}), "");'
        )
        for field in (field["name"] for field in fields):
            lines.append(f'_Static_assert(offsetof(struct my_{name}, {field}) == offsetof({name}, {field}), "");')
    tool("cc", "-xc", "-std=c11", *WARNINGS, f"-I{build}/include", "-", input="\n".join(lines))


def test_the_manifest_follows_its_schema(build, manifest):
    schema = json.loads((build / manifest["$schema"]).read_text())
    validator = jsonschema.Draft202012Validator(schema)
    validator.check_schema(schema)

    def shape(value, key=""):
        if isinstance(value, dict):
            return tuple((name, shape(part, name)) for name, part in value.items())
        if isinstance(value, list):
            return frozenset(map(shape, value))
        return value if key in ("kind", "role", "ownership", "origin") else type(value)

    # jsonschema would take a minute over them all, so one entry stands for all those of its shape.
    sections = ("classes", "functions", "unbound")
    sample = manifest | {name: list({shape(entry): entry for entry in manifest[name]}.values()) for name in sections}
    validator.validate(sample)
    assert not validator.is_valid(sample | {"functions": [{"name": "Tensor"}]})
    for kind, name in (("types", "types"), ("area", "tfraw_shim_additions")):
        part = json.loads((build / f"manifest/{name}.json").read_bytes())
        validator.evolve(schema=schema["$defs"][kind]).validate(part | {"classes": []} if kind == "types" else part)


def test_the_parts_add_up_to_the_manifest(build, manifest):
    types = json.loads((build / "manifest/types.json").read_bytes())
    assert (build / "manifest" / types.pop("library")).samefile(build / manifest["library"])
    parts = [json.loads((build / f"manifest/{area}.json").read_bytes()) for area in types.pop("areas")]
    assert types == {key: manifest[key] for key in manifest.keys() - {"$schema", "library", "functions", "unbound"}}
    assert [function for part in parts for function in part["functions"]] == manifest["functions"]
    assert all(function["area"] == part["area"] for part in parts for function in part["functions"])


def test_abi_type_is_what_the_c_compiler_sees(tool, build, manifest):
    values = [value for function in every_function(manifest) for value in values_in(function)]
    values += [field for struct in manifest["runtime"]["structs"] for field in struct["fields"]]
    pairs = {(value["c_type"], value["abi_type"]) for value in values}
    pairs |= {(enum["c_name"], enum["abi_type"]) for enum in manifest["enums"]}
    lines = ["#include <type_traits>", '#include "tfraw/types.h"']
    lines.append("template <class T> using Abi = std::conditional_t<std::is_pointer_v<T>, void*, T>;")
    lines += (f"static_assert(std::is_same_v<Abi<{c_type}>, {abi_type}>);" for c_type, abi_type in pairs)
    tool("c++", "-xc++", "-std=c++17", "-fsyntax-only", f"-I{build}/include", "-", input="\n".join(lines))


def test_an_array_names_its_length(manifest):
    (function,) = [function for function in manifest["functions"] if function["symbol"] == "tfraw_TensorFromArray"]
    assert {p["name"]: p["count"] for p in function["params"] if "count" in p} == {"dims": "num_dims", "data": "size"}


def test_every_name_in_the_manifest_is_defined_in_it(manifest):
    symbols = {function["symbol"] for function in every_function(manifest)} | {None}
    classes = {entry["name"] for entry in manifest["classes"]} | {None}
    enums = {entry["name"] for entry in manifest["enums"]} | {None}
    for entry in manifest["classes"]:
        assert entry["destructor"] in symbols and entry["subclass"] in classes
        assert all(base["name"] in classes and base["upcast"] in symbols for base in entry["bases"])
    for function in manifest["functions"]:
        for value in values_in(function):
            assert value.get("class") in classes and value.get("enum") in enums, function["symbol"]
            assert value.get("release") in symbols and ("release" in value) == (value["ownership"] == "owned")


def test_the_manifest_says_who_owns_what(manifest):
    functions = {function["symbol"]: function for function in manifest["functions"]}

    def owners(function):
        return [(value["ownership"], value.get("release")) for value in (function["result"], *function["params"])]

    error = ("owned", "tfraw_error_free")
    assert owners(functions["tfraw_cpu_allocator"]) == [("borrowed", None), error]
    assert owners(functions["tfraw_Tensor__new_array"])[0] == ("owned", "tfraw_Tensor__delete_array")
    assert owners(functions[RUN]) == [("owned", "tfraw_Status__delete"), *[("borrowed", None)] * 5, error]
    (finish,) = [function for function in functions.values() if function["name"] == "TF_FinishWhile"]
    assert owners(finish)[1] == ("destroyed", None)
    (runner,) = [f for f in functions.values() if f["owner"] == "RunnerFn" and "callback" in (f["params"] or [{}])[0]]
    assert [param["role"] for param in runner["params"]] == ["argument", "context", "release", "error"]
    assert owners(runner["params"][0]["callback"])[2] == ("owned", "tfraw_Fn__delete")


def test_the_ctypes_generator_can_declare_every_function(build):
    script = f"""
        import pathlib, sys
        sys.dont_write_bytecode = True
        sys.path.append({str(EXAMPLES / "embedding")!r})
        from ctypes_generator import Bindings

        tf = Bindings(pathlib.Path({str(build / "tfraw.json")!r}))
        for symbol, entry in tf.functions.items():
            tf.raw(symbol)
            for value in (*entry["params"], entry["result"]):
                assert value["abi_type"] == "void*" or value["c_type"] in tf.scalars, value
        print(len(tf.functions))
    """
    assert int(run_script(script)) >= json.loads((build / "report.json").read_bytes())["functions"]


def test_each_function_that_takes_an_address_as_a_number_is_marked(manifest):
    """Or a generator would take it for safe."""
    private = [
        each for each in manifest["functions"] if re.search(r"\._(exchange|view|share_bytes)", each["python"] or "")
    ]
    assert private and all("hazard" in each for each in private)
