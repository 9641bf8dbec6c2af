"""`tfraw build --header --lib --rules` on a custom op library."""

import json
import subprocess

import pytest

from support import EXAMPLES, run_script, run_tfraw
from tfraw_codegen.target import find_target
from tfraw_codegen.toolchain import find_compiler
from tfraw_ffi.locate import find_build

pytestmark = [pytest.mark.builds, pytest.mark.long]

SOURCES = EXAMPLES / "custom_op"


@pytest.fixture(scope="module")
def own_build(tmp_path_factory):
    folder, target = tmp_path_factory.mktemp("own header"), find_target()
    library = folder / "libscaler.so"
    flags = [*target.flags, *(f"-I{path}" for path in target.include_dirs), "-w", "-shared", "-fPIC"]
    subprocess.run(
        [*find_compiler(target.flags).command, *flags, SOURCES / "scaler.cc", target.libraries[0], "-o", library],
        check=True,
    )
    options = ("--header", SOURCES / "scaler.h", "--lib", library, "--rules", SOURCES / "scaler.toml")
    run_tfraw("build", *options, "--out", folder / "build", check=True, timeout=900)
    return folder / "build"


def test_its_types_mix_with_the_default_ones(own_build):
    script = """
        import numpy as np, pytest, tfraw
        x = np.arange(3, dtype=np.float32)
        doubler = tfraw.my.NewDoubler()
        assert doubler.referenceCount() == 0
        np.testing.assert_array_equal(doubler.Apply(tfraw.Tensor.from_numpy(x)), x * 2)
        np.testing.assert_array_equal(tfraw.Kernel("Triple")(x), x * 3)
        with pytest.raises(ValueError, match="float tensor"):
            doubler.Apply(tfraw.Tensor(1))
        print(tfraw.my.Scaler.Apply.__doc__)
    """
    assert "multiplied by the factor" in run_script(script, env={"TFRAW_BUILD": str(own_build)})


def test_only_a_new_unit_is_compiled(own_build):
    def units(build):
        return {path.name: path.read_bytes() for path in (build / "src").glob("*.cc")}

    default, extended = units(find_build().path), units(own_build)
    assert extended.keys() - default.keys() == {"added_0.cc"}
    assert [name for name in default if extended[name] != default[name]] == []
    assert not [note for note in json.loads((own_build / "report.json").read_text())["notes"] if "scaler" in note]


def test_a_header_that_does_not_parse_keeps_the_last_build(own_build, tmp_path):
    (tmp_path / "broken.h").write_text("struct Fine {};\n\nint broken(unknown_type x);\n")
    before = (own_build / "build.json").read_text()
    finished = run_tfraw("build", "--header", tmp_path / "broken.h", "--out", own_build)
    assert finished.returncode == 1
    assert "broken.h:3: unknown type name 'unknown_type'" in finished.stderr
    assert (own_build / "build.json").read_text() == before
