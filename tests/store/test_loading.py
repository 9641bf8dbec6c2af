import json
import os
import shutil

import pytest

pytestmark = pytest.mark.builds


def test_without_a_build_the_error_names_the_command(env):
    assert env.use(status=1).endswith("no build for the installed tensorflow-cpu 9.1.0. Run `tfraw build`.")
    assert "no tfraw build in /nowhere. Run `tfraw build --out /nowhere`" in env.use(status=1, TFRAW_BUILD="/nowhere")


def test_finding_and_loading_import_nothing_heavy(env):
    env.build()
    heavy = "{'tensorflow', 'importlib.metadata', 'tfraw_codegen', 'subprocess', 'dataclasses'}"
    assert env.use(after=f"assert not {heavy} & sys.modules.keys()") == "1 first"


def test_builds_for_two_releases_live_side_by_side(env):
    env.build("old")
    env.install(2)
    error = env.use(status=1)
    assert all(text in error for text in ("BuildError", "9.1.0", "9.2.0", "`tfraw build`"))
    env.build("new")
    assert env.use() == "2 new"
    env.install(1)
    assert env.use() == "1 old"


def test_a_chosen_build_refuses_an_upgraded_tensorflow(env):
    env.build(out="out")
    env.install(2)
    error = env.use(status=1, TFRAW_BUILD="out")
    assert "is for tensorflow-cpu 9.1.0, but tensorflow-cpu 9.2.0 is installed. Run `tfraw rebuild '" in error


def test_a_loaded_tensorflow_must_be_the_builds_own(env, releases):
    env.build()
    load = "import ctypes; ctypes.CDLL('{}/tensorflow/libtensorflow_framework.so.2')"
    assert env.use(before=load.format(releases[1])) == "1 first"
    error = env.use(before=load.format(releases[2]), status=1)
    assert "is for tensorflow-cpu 9.1.0, but this process has already loaded tensorflow-cpu 9.2.0" in error


def test_an_upgrade_under_a_running_process_is_noticed(env, releases):
    env.install(2)
    env.build()
    env.install(1)
    upgrade = f"""
import ctypes, shutil, tensorflow
ctypes.CDLL(tensorflow.__path__[0] + '/libtensorflow_framework.so.2')
for name in ('tensorflow', 'tensorflow_cpu-9.1.0.dist-info'):
    shutil.rmtree('{env.site}/' + name)
shutil.copytree('{releases[2]}', '{env.site}', dirs_exist_ok=True)"""
    error = env.use(before=upgrade, status=1)
    assert all(text in error for text in ("9.1.0", "9.2.0", "Restart Python"))


def test_a_build_for_another_wheel_brings_it_along(env, releases):
    archive = shutil.make_archive(env.folder / "other", "zip", releases[2])
    os.rename(archive, env.folder / "other.whl")
    env.build("installed")
    env.build("other", out="out", tf="other.whl")
    env.build("other, cached", tf="other.whl")
    (env.folder / "other.whl").unlink()
    assert env.use(TFRAW_BUILD="out") == "2 other"
    assert env.use() == "1 installed"
    error = env.use(after="import tensorflow", status=1, TFRAW_BUILD="out")
    assert error.startswith(
        "ImportError: tfraw has loaded tensorflow-cpu 9.2.0 into this process, so tensorflow-cpu 9.1"
    )


@pytest.mark.parametrize("key", ["contract", "format"])
def test_a_build_by_another_tfraw_is_refused(env, key):
    env.build(out="out")
    path = env.folder / "out/build.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), key: 0}))
    assert "another version of tfraw" in env.use(status=1, TFRAW_BUILD="out")


@pytest.mark.parametrize("name", ["build.json", "lib/libtfraw.so"])
def test_a_truncated_file_is_an_error_and_a_rebuild_cures_it(env, name):
    env.build(out="out")
    os.truncate(env.folder / "out" / name, 300)
    assert "is damaged" in env.use(status=1, TFRAW_BUILD="out")
    env.build("again", out="out")
    assert env.use(TFRAW_BUILD="out") == "1 again"


def test_the_users_library_is_loaded(env, user_library):
    env.build(libraries=[user_library], answer="own() + release()")
    assert env.use() == "71 first"
    user_library.unlink()
    assert "Cannot load libown.so" in env.use(status=1)
