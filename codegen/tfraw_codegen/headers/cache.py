"""Keeps what was read from the headers, since reading them is most of the time that `check` and `diff` take."""

from __future__ import annotations

import contextlib
import hashlib
import os
import pickle
from pathlib import Path

from tfraw_codegen import files
from tfraw_codegen.cpp.declarations import Api
from tfraw_codegen.headers.request import HeaderRequest

_PACKAGE = Path(__file__).parent.parent
_MOST_ENTRIES = 24


def cached_api(request: HeaderRequest) -> Api:
    sources = sorted([*_PACKAGE.glob("cpp/*.py"), *_PACKAGE.glob("headers/*.py")])
    key = hashlib.sha256(repr(request).encode() + b"".join(path.read_bytes() for path in sources)).hexdigest()
    entry = files.cache_dir("headers") / f"{key}.pickle"
    with contextlib.suppress(Exception):  # A damaged entry is simply read again.
        payload = entry.read_bytes()
        if hashlib.sha256(payload[32:]).digest() == payload[:32]:
            stored: tuple[Api, list[bytes]] = pickle.loads(payload[32:])
            if stored[1] == _signatures(stored[0]):
                entry.touch()
                return stored[0]

    from tfraw_codegen.headers.reader import read_headers

    api = read_headers(request)
    with contextlib.suppress(OSError), files.scratch_dir() as scratch:
        payload = pickle.dumps((api, _signatures(api)))
        (scratch / "api").write_bytes(hashlib.sha256(payload).digest() + payload)
        os.replace(scratch / "api", entry)
        for old in sorted(entry.parent.iterdir(), key=os.path.getmtime)[:-_MOST_ENTRIES]:
            old.unlink()
    return api


def _signatures(api: Api) -> list[bytes]:
    return [hashlib.sha256(Path(name).read_bytes()).digest() for name in api.outside_files]
