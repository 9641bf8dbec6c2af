import subprocess

from support import run_script


def test_a_symbol_that_two_libraries_define_has_one_copy_and_stays_local(tmp_path):
    """As in TensorFlow 2.16, where the second library registers the gRPC server with a registry that both define."""
    first, second = tmp_path / "a folder/libfirst.so", tmp_path / "a folder/libsecond.so"
    first.parent.mkdir()
    registry = "static int held; void put(int value) { held = value; } int get() { return held; }"
    registrar = "__attribute__((constructor)) static void enter() { put(7); }"
    for code, outputs in ((registry, [first]), (registry + registrar, [second, "-Wl,--no-as-needed", first])):
        subprocess.run(["g++", "-shared", "-fPIC", "-o", *outputs, "-xc", "-"], input=code, text=True, check=True)

    def registered(load):
        return run_script(f"""
            from ctypes import CDLL
            from pathlib import Path
            from tfraw_ffi.load_order import library_that_needs

            libraries = [Path({str(first)!r}), Path({str(second)!r})]
            {load}
            print(CDLL(libraries[0]).get(), hasattr(CDLL(None), "put"))
        """).strip()

    assert registered("CDLL(libraries[0]), CDLL(libraries[1])") == "0 False"
    assert registered("CDLL(library_that_needs(libraries))") == "7 False"
