"""What tests in several folders share."""

import functools
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from packaging.version import Version

from tfraw_ffi.installation import find_installed

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
SAMPLE_LISTINGS = Path(os.environ.get("TFRAW_TEST_LISTINGS", ROOT / "build" / "listings"))
REFERENCE_PAGES = sorted(SAMPLE_LISTINGS.glob("*.txt"))
needs_reference_pages = pytest.mark.skipif(
    not REFERENCE_PAGES, reason="TFRAW_TEST_LISTINGS names no folder with the five reference listings"
)

# Freed memory is overwritten, so that a dangling pointer shows. glibc's per-thread cache would skip that.
POISONED_HEAP = {"MALLOC_PERTURB_": "165", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
PLAIN_HEAP = dict.fromkeys(POISONED_HEAP, "")  # Importing tensorflow on the poisoned one is slow.


def run(*arguments, env=None, timeout=300, check=True, cwd=None, poisoned=True):
    """Runs this Python with `arguments`, in a process of its own."""
    environment = os.environ | (POISONED_HEAP if poisoned else {}) | {"TF_CPP_MIN_LOG_LEVEL": "2"} | (env or {})
    command = [sys.executable, *map(str, arguments)]
    finished = subprocess.run(command, capture_output=True, errors="replace", env=environment, timeout=timeout, cwd=cwd)
    assert not check or finished.returncode == 0, f"exit {finished.returncode}\n{finished.stdout}\n{finished.stderr}"
    return finished


def run_script(source, **options):
    """Runs code that could crash or hang, and gives what it printed."""
    return run("-X", "faulthandler", "-c", textwrap.dedent(source), **options).stdout


def run_example(name, *arguments, **options):
    return run(EXAMPLES / name, *arguments, **options).stdout


def run_tfraw(*arguments, check=False, **options):
    return run("-m", "tfraw", *arguments, check=check, poisoned=False, **options)


def is_before(release):
    """Whether the installed TensorFlow is older."""
    return Version(find_installed().version) < Version(release)


def since(release, reason):
    return pytest.mark.skipif(is_before(release), reason=f"before TensorFlow {release}, {reason}")


def before(release, reason):
    return pytest.mark.skipif(not is_before(release), reason=f"since TensorFlow {release}, {reason}")


def skip_where_libcxx_differs(feature):
    from tfraw_codegen.target import LIBCXX, find_target

    if feature in ("lookup", "values") and LIBCXX in find_target().flags:
        pytest.skip("libc++ defines the types of std::chrono otherwise")


def older_wheel(version):
    folder = os.environ.get("TFRAW_TEST_WHEELS")
    wheels = sorted(Path(folder).glob(f"tensorflow*-{version}-*.whl")) if folder else []
    return (
        wheels[0]
        if wheels
        else pytest.skip(f"no wheel of TensorFlow {version} in TFRAW_TEST_WHEELS: run `make wheels`")
    )


def require_sandbox():
    if problem := _sandbox_problem():
        pytest.skip(problem)


@functools.cache
def _sandbox_problem():
    return run_script("from sweep import sandbox; print(sandbox.problem() or '')", cwd=ROOT).strip()
