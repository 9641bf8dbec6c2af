"""New environments outside the checkout. They get tfraw through pip, and links to everything else."""

import importlib.metadata
import os
import shutil
import subprocess
import sys
import venv

import pytest
from packaging.requirements import Requirement

from support import ROOT
from tfraw_ffi.installation import find_installed

NOT_SOURCES = shutil.ignore_patterns(".*", "__pycache__", "dist", "build", "*.so", "_declarations.py")


def required_by(*names):
    """The installed distributions that these need, themselves included."""
    found, pending = {}, list(names)
    while pending:
        distribution = importlib.metadata.distribution(pending.pop())
        if distribution.name not in found:
            found[distribution.name] = distribution
            pending += requirements_of(distribution)
    return found.values()


def requirements_of(distribution):
    requirements = map(Requirement, distribution.requires or ())
    return [r.name for r in requirements if r.marker is None or r.marker.evaluate({"extra": ""})]


class Environment:
    def __init__(self, folder, wheel):
        self.folder = folder
        venv.create(folder, symlinks=True)
        self.bin = folder / "bin"
        self.site = next(folder.glob("lib/python*/site-packages"))
        self.variables = {k: v for k, v in os.environ.items() if k not in ("TFRAW_BUILD", "PYTHONPATH")}
        own = requirements_of(next(importlib.metadata.distributions(path=[str(wheel)])))
        for distribution in required_by("pip", "hatchling", "setuptools", find_installed().distribution, *own):
            for name in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
                if not (self.site / name).exists():
                    (self.site / name).symlink_to(distribution.locate_file(name))

    def run(self, program, *arguments, **variables):
        command = [self.bin / program, *arguments]
        variables = self.variables | {name: str(value) for name, value in variables.items()}
        done = subprocess.run(command, capture_output=True, text=True, env=variables, cwd=self.folder, timeout=1200)
        assert done.returncode == 0, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    def install(self, *sources):
        self.run("python", "-m", "pip", "install", "--no-index", "--no-build-isolation", "--no-compile", *sources)
        return self

    def packaged_files(self):
        files = (path for package in self.site.glob("tfraw*") for path in package.rglob("*") if path.is_file())
        return {
            str(path.relative_to(self.site)): path.read_bytes()
            for path in files
            if path.suffix not in (".pyc", ".so") and ".dist-info" not in str(path.relative_to(self.site))
        }


@pytest.fixture(scope="session")
def new_environment(tmp_path_factory, distributions):
    return lambda: Environment(tmp_path_factory.mktemp("shipping") / "an environment", distributions["wheel"])


@pytest.fixture(scope="session")
def sources(tmp_path_factory):
    """The working tree as it is now, committed or not."""
    folder = shutil.copytree(ROOT, tmp_path_factory.mktemp("sources") / "tfraw", ignore=NOT_SOURCES)
    shutil.copy(ROOT / ".gitignore", folder)
    return folder


@pytest.fixture(scope="session")
def distributions(sources, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    unisolated = ["--no-isolation", "--skip-dependency-check"]  # An older TensorFlow keeps NumPy below 2.
    subprocess.run(
        [sys.executable, "-m", "build", *unisolated, "--wheel", "--sdist", "-o", folder, sources], check=True
    )
    return {"wheel": next(folder.glob("*.whl")), "sdist": next(folder.glob("*.tar.gz"))}
