"""A worker, since cppyy's LLVM and TensorFlow's must not meet the other peers' in one process."""

import os

from bench.peers.compiling import SOURCES
from bench.peers.members import peer_jobs
from bench.workers import serve
from tfraw_codegen.target import find_target


def main() -> None:
    import cppyy

    target = find_target()
    for folder in target.include_dirs:
        cppyy.add_include_path(str(folder))
    definitions = (flag[2:].replace("=", " ", 1) for flag in target.flags if flag.startswith("-D"))
    cppyy.cppdef("".join(f"#define {definition}\n" for definition in definitions))
    for library in target.libraries:
        cppyy.load_library(os.fspath(library))
    cppyy.include(str(SOURCES / "members.h"))
    serve(peer_jobs(cppyy.gbl.bench).__getitem__)


if __name__ == "__main__":
    main()
