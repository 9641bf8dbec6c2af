"""The random programs' machinery, with planted faults, and a quick sample of the programs themselves."""

import json
import textwrap

import pytest

from support import ROOT, require_sandbox, run, run_script

setup_module = require_sandbox

PRELUDE = """
    import json, os, pathlib
    from sweep.programs import child, recipes, steps
    from sweep.programs.calls import Calls
    from sweep.programs.campaign import Campaign
    from sweep.programs.members import Members
    from sweep.programs.pool import Pool
    from sweep.programs.shrink import culprit, shrink
    from sweep.programs.steps import Step, script
    from sweep.programs.watch import Limits

    def replay(*lines, member="", **limits):
        return child.replay([Step(line, "call", member) for line in lines], Limits(**limits))
"""
FEW_THREADS = {"OPENBLAS_NUM_THREADS": "1", "TF_NUM_INTEROP_THREADS": "2", "TF_NUM_INTRAOP_THREADS": "2"}
LIBC = "import ctypes; libc = ctypes.CDLL(None); libc.malloc.restype = ctypes.c_void_p"


def evaluate(source, **env):
    """Runs code that may fork, and gives its `result`."""
    whole = "\n".join([textwrap.dedent(PRELUDE), textwrap.dedent(source), "print(json.dumps(result))"])
    return json.loads(run_script(whole, cwd=ROOT, env=FEW_THREADS | env).splitlines()[-1])


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    arguments = "--count", 40, "--seed", 0, "--out", folder, "--json", folder / "result.json"
    finished = run("-m", "sweep.programs", *arguments, cwd=ROOT, check=False)
    assert (folder / "result.json").exists(), finished.stderr
    return finished, json.loads((folder / "result.json").read_text())


def test_a_sample_reaches_cpp_and_compares_what_it_reads(sample):
    finished, result = sample
    assert finished.returncode == bool(result["failures"])
    assert result["calls"] >= 25 * result["programs"]
    assert result["returned"] >= 0.6 * result["calls"]
    assert result["members_called"] >= 400
    assert min(result["comparisons"], result["valid"]) >= 5 * result["programs"]


def test_few_programs_of_a_sample_fail_and_none_is_refused(sample):
    """Five fail, and a crash can depend on the heap. Lower the limit as faults are fixed."""
    finished, result = sample
    assert len(result["failures"]) <= 7 and not result["refusals"], finished.stdout


def test_every_kind_of_failure_is_told_apart():
    result = evaluate(
        f"""
        block = {LIBC!r} + "; p = ctypes.c_void_p(libc.malloc(64)); ctypes.memset(p, 1, 64)"
        read = "sound(ctypes.string_at(p.value + 32, 8))"
        start = "import threading, time; [threading.Thread(target=time.sleep, args=[9]).start() for _ in range(8)]"
        outcomes = {{
            "sound": replay(block, read),
            "raises": replay("1 / 0", "pass"),
            "freed": replay(block, "libc.free(p); " + read),
            "differs": replay("copy1 = sound(1)", "assert sound(2) == copy1"),
            "aborts": replay("import os; os.abort()"),
            "segfaults": replay(block, "ctypes.string_at(8)"),
            "spins": replay("while True: pass", busy=0.2),
            "sleeps": replay("import signal; signal.pause()", asleep=0.2),
            "waits": replay("import signal; signal.pause()", member="mutex.lock", asleep=0.2),
            "threads": replay(start, "time.sleep(9)", threads=4),
        }}
        result = {{name: "waiting" if o.is_waiting else o.kind for name, o in outcomes.items()}}
        """
    )
    assert result == {
        **{"sound": "", "raises": "", "freed": "garbage", "differs": "garbage"},
        **{"aborts": "crash", "segfaults": "crash", "threads": "crash"},
        **{"spins": "hang", "sleeps": "hang", "waits": "waiting"},
    }


def test_a_failure_shrinks_to_its_cause_and_runs_alone(tmp_path):
    shrunk, member, text = evaluate(
        """
        noise = [Step(f"v{n} = [v1]; v1.count({n})") for n in range(10, 30)]
        cause = [Step("v1 = [1, 2]", "setup"), Step("copy2 = sound(v1)", "read"), Step("v1.pop()", "call", "pop")]
        read = Step("assert sound(v1) == copy2", "read")
        program = [cause[0], *noise[:7], cause[1], *noise[7:14], cause[2], *noise[14:], read, Step("v3 = 1")]
        shrunk = shrink(child.replay(program, Limits()), Limits()).steps
        result = [step.source for step in shrunk], culprit(shrunk), script(shrunk)
        """
    )
    assert shrunk == ["v1 = [1, 2]", "copy2 = sound(v1)", "v1.pop()", "assert sound(v1) == copy2"]
    assert member == "pop"
    assert run("-c", text, cwd=tmp_path, check=False).stderr.endswith("AssertionError\n")


def test_a_crash_in_a_comparison_shrinks_to_a_plain_read():
    shrunk = evaluate(
        """
        read = "sound(v1 or __import__('os').abort())"
        program = [Step("v1 = [1]"), Step(f"copy2 = {read}", "read"), Step("v3 = [v1]"), Step("v1.pop()")]
        failure = child.replay([*program, Step(f"assert {read} == copy2", "read")], Limits())
        result = [step.source for step in shrink(failure, Limits()).steps]
        """
    )
    assert shrunk == ["v1 = [1]", "v1.pop()", "sound(v1 or __import__('os').abort())"]


def test_programs_are_seeded_use_every_recipe_soundly_and_find_a_planted_fault(tmp_path):
    result = evaluate(
        """
        import random
        members = Members()
        child.warm_up()

        def sources(seed):
            return [step.source for step in Campaign(members, seed, 10, Limits()).run_one(0).steps]

        def works(source, seed):
            def program(runner):
                Calls(Pool(members, runner.run, runner.values), random.Random(seed)).recipe(source, "setup", "")
            outcome = child.run_forked(program, Limits())
            child.preload(outcome.steps)
            return not outcome.kind and not any(step.error for step in outcome.steps)

        def broken(source):
            return not any(works(source, seed) for seed in range(8))  # Its arguments may be unfit by chance.

        everything = [*(source for each in recipes.SEEDS.values() for source in each), *recipes.IDIOMS.values()]
        result = {"repeats": sources(1) == sources(1) != sources(2), "broken": list(filter(broken, everything))}

        # A PointerScope that aborts when it ends.
        steps.DEFINITIONS["tfraw"] += (
            "; import os; tfraw.PointerScope = contextlib.contextmanager(lambda: [(yield), os.abort()])"
        )
        found = Campaign(members, 0, 30, Limits()).measure(range(3), 1, pathlib.Path(os.environ["OUT"]))
        result["planted"] = [(failure["kind"], failure["member"]) for failure in found["failures"]]
        """,
        OUT=str(tmp_path),
    )
    assert result["repeats"]
    assert result["broken"] == []
    assert ["crash", "PointerScope"] in result["planted"]
    assert list(tmp_path.glob("PointerScope/crash-0-*.py"))
