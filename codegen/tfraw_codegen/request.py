"""What the user asked for, and a key that changes whenever the outcome could."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path

import tfraw_shim
from tfraw_codegen.rules.load import DEFAULT_RULES
from tfraw_ffi.extensions import NATIVE_SOURCES


@dataclass(frozen=True)
class Request:
    tensorflow: Path | None = None
    listings: tuple[Path, ...] = ()
    headers: tuple[Path, ...] = ()
    include_dirs: tuple[Path, ...] = ()
    libraries: tuple[Path, ...] = ()
    rules: tuple[Path, ...] = ()
    base_rules: tuple[Path, ...] = DEFAULT_RULES

    def key(self, *more: str) -> str:
        """Covers the generator's own files too. The store watches the contents of headers and libraries."""
        digest = hashlib.sha256(repr(more).encode())
        for paths in (self.headers, self.include_dirs, self.libraries):
            digest.update(repr([(str(path), str(path.resolve())) for path in paths]).encode())
        own = (Path(__file__).parent, tfraw_shim.ROOT, NATIVE_SOURCES)
        for group in (own, self.listings, self.rules, self.base_rules):
            digest.update(repr([_file_digests(root) for root in group]).encode())
        return digest.hexdigest()


def _file_digests(root: Path) -> list[tuple[str, str]]:
    """Empty if `root` is missing, which no file's contents can imitate."""
    digests = []
    for path in sorted(root.rglob("*")) if root.is_dir() else [root]:
        if path.is_file() and path.suffix != ".pyc":
            digest = hashlib.sha256()
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    digest.update(block)
            digests.append((path.name, digest.hexdigest()))
    return digests
