"""Compilers and processors that this machine may lack. `make toolchains` runs these."""

import os
import shlex
import subprocess

import pytest

import saved_models
from support import EXAMPLES, run, run_script, run_tfraw

pytestmark = pytest.mark.builds


def setting(name):
    return os.environ.get(name) or pytest.skip(f"{name} is not set: run `make toolchains`")


def small_build(folder, compiler, *options):
    """It binds few classes, but reads and compiles all the default headers."""
    (folder / "listing.txt").write_text("Tensor\nKernelRunner\nSavedModelBundle\n")
    arguments = ("build", "--listing", folder / "listing.txt", "--out", folder / "build", "-j", "1", *options)
    run_tfraw(*arguments, env={"CXX": compiler}, check=True, timeout=3600)
    return folder / "build"


def run_saved_model(build, compiler, *emulator):
    program, flags = build.with_name("program"), [f"-I{build}/include", f"-L{build}/lib", f"-Wl,-rpath,{build}/lib"]
    link = ["-ltfraw", "-Wl,--allow-shlib-undefined", "-o", program]
    subprocess.run([*shlex.split(compiler), "-xc", EXAMPLES / "embedding/saved_model.c", *flags, *link], check=True)
    model = saved_models.save_model(build.with_name("model"))
    return subprocess.check_output([*emulator, program, model, *saved_models.ARGUMENTS], text=True, timeout=1800)


def test_the_newest_compiler(tmp_path):
    compiler = setting("TFRAW_TEST_CXX")
    build = small_build(tmp_path, compiler)
    assert run_saved_model(build, compiler) == saved_models.OUTPUT
    script = "import numpy, tfraw; print(numpy.asarray(tfraw.Kernel('Square')(numpy.float32(3))))"
    plain = run("-c", script, env={"TFRAW_BUILD": str(build)}, check=False)
    assert plain.stdout == "9.0\n" or "LD_PRELOAD=$($CXX -print-file-name=libstdc++.so.6)" in plain.stderr
    its_library = subprocess.check_output([*shlex.split(compiler), "-print-file-name=libstdc++.so.6"], text=True)
    assert run_script(script, env={"TFRAW_BUILD": str(build), "LD_PRELOAD": its_library.strip()}) == "9.0\n"


def test_a_cross_build_for_aarch64(tmp_path):
    compiler = "aarch64-linux-gnu-g++"
    build = small_build(tmp_path, compiler, "--tf", setting("TFRAW_TEST_AARCH64"))
    assert run_saved_model(build, compiler, "qemu-aarch64", "-L", "/usr/aarch64-linux-gnu") == saved_models.OUTPUT
