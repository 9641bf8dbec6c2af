import os
import shutil
import subprocess

import pytest

from support import POISONED_HEAP, ROOT, run_tfraw
from tfraw_codegen.bind.java.jar import find_javac
from tfraw_codegen.errors import UserError
from tfraw_ffi.locate import find_build

OWN_JDK = ROOT / "build/jdk/lib/jvm"  # Where `make jdk` puts one.
BRIEF = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")


class Java:
    def __init__(self, javac, out):
        self.javac, self.out, self.jar = javac, out, out / "tfraw.jar"

    def compile(self, folder, *sources):
        options = [*(f"-J{option}" for option in BRIEF), "-cp", self.jar, "-d", folder]
        done = subprocess.run([self.javac, *options, *sources], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    def run(self, folder, *arguments, check=True, jar=None, poisoned=True):
        command = [self.javac.with_name("java"), *BRIEF, "--enable-native-access=ALL-UNNAMED"]
        command += ["-cp", f"{jar or self.jar}:{folder}", *arguments]
        env = os.environ | (POISONED_HEAP if poisoned else {}) | {"TF_CPP_MIN_LOG_LEVEL": "2"}
        done = subprocess.run(command, capture_output=True, text=True, env=env, cwd=folder, timeout=300)
        assert not check or done.returncode == 0, f"exit {done.returncode}\n{done.stdout}\n{done.stderr[-4000:]}"
        return done


@pytest.fixture(scope="session")
def java(tmp_path_factory):
    """The whole jar. The generator sees a copy of the manifest's parts, and no more."""
    with pytest.MonkeyPatch.context() as patch:
        if OWN_JDK.exists():
            patch.setenv("JAVA_HOME", str(OWN_JDK))
        try:
            javac = find_javac()
        except UserError as error:
            pytest.skip(f"{error} Or run `make jdk`.")
        folder, build = tmp_path_factory.mktemp("java"), find_build().home
        shutil.copytree(build / "manifest", folder / "manifest")
        (folder / "lib").symlink_to(build / "lib")
        run_tfraw("bind", "java", "--manifest", folder, "--out", folder / "out", check=True, timeout=900)
    return Java(javac, folder / "out")
