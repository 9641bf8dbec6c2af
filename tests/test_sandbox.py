"""What the kernel refuses a worker of the sweep."""

import json

from support import ROOT, require_sandbox, run_script

setup_module = require_sandbox

ATTEMPTS = """
    import json, os, socket, subprocess, sys, threading, time
    from sweep import sandbox

    def write(path, size=1):
        with open(path, "wb") as file:
            file.write(bytes(size))

    def start_threads(count):
        for _ in range(count):
            threading.Thread(target=time.sleep, args=[30], daemon=True).start()

    attempts = {
        "write inside": lambda: write("mine"),
        "load a module": lambda: __import__("fractions"),
        "start a thread": lambda: start_threads(1),
        "read outside": lambda: open("../outside").read(),
        "write outside": lambda: write("../new"),
        "truncate outside": lambda: write("../outside"),
        "remove outside": lambda: os.remove("../outside"),
        "move out": lambda: os.rename("mine", "../moved"),
        "write a large file": lambda: write("large", sandbox.LARGEST_FILE + 1),
        "make a socket": socket.socket,
        "probe a process": lambda: os.kill(os.getpid(), 0),
        "fork": lambda: os.fork() or os._exit(0),
        "run a program": lambda: subprocess.run([sys.executable, "-c", ""]),
        "take much memory": lambda: bytearray(300 << 20),
        "start many threads": lambda: start_threads(200),
    }
    threading.stack_size(8 << 20)
    sandbox.enter(os.environ["INSIDE"], 256 << 20)
    allowed = []
    for name, attempt in attempts.items():
        try:
            attempt()
            allowed.append(name)
        except (OSError, MemoryError, RuntimeError):
            pass
    print(json.dumps(allowed))
"""


def test_a_worker_has_only_its_folder(tmp_path):
    (tmp_path / "inside").mkdir()
    (tmp_path / "outside").write_text("kept")
    printed = run_script(ATTEMPTS, cwd=ROOT, env={"INSIDE": str(tmp_path / "inside"), "OPENBLAS_NUM_THREADS": "1"})
    assert json.loads(printed) == ["write inside", "load a module", "start a thread"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["inside", "outside"]
    assert (tmp_path / "outside").read_text() == "kept"
