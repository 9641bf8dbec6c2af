"""What a layer is asked to be, and a key that changes whenever the outcome could."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import tfraw_shim
from tfraw_codegen.rules import DEFAULT_RULES
from tfraw_ffi import plans, table

TEXT_NAME = "<tfraw.cpp>"  # What messages call a text.


@dataclass(frozen=True)
class Request:
    """Without arguments, the default build."""

    tensorflow: Path | None = None
    listings: tuple[Path, ...] = ()
    headers: tuple[Path, ...] = ()
    include_dirs: tuple[Path, ...] = ()
    libraries: tuple[Path, ...] = ()
    rules: tuple[Path, ...] = ()
    base_rules: tuple[Path, ...] = DEFAULT_RULES
    strict: bool = False
    # The folders of the layers that it stands on: a build, and then add-ons, each after those that it uses.
    below: tuple[Path, ...] = ()
    sees_all: bool = False  # It includes every header of theirs, and not only those that it seems to need.
    name: str | None = None  # Of an add-on whose maker has chosen one.
    # In place of headers, one of these:
    text: str | None = None
    template: str | None = None  # Its Python path.
    arguments: tuple[str, ...] = ()  # The template's, as C++.
    subclass: str | None = None  # The key of a class.

    @property
    def title(self) -> str:
        if self.template:
            return f"{self.template}<{', '.join(self.arguments)}>"
        if self.subclass:
            return f"subclasses of {self.subclass}"
        return ", ".join(map(str, self.headers)) or TEXT_NAME

    def anchored(self) -> Request:
        """Means the same in any folder. Only TensorFlow's own headers stay names, so that they follow an upgrade."""
        include_dirs = tuple(path.absolute() for path in self.include_dirs)

        def header(name: Path) -> Path:
            places = (name.absolute(), *(folder / name for folder in include_dirs))
            return next((place for place in places if place.is_file()), name)

        return replace(
            self,
            tensorflow=self.tensorflow and self.tensorflow.expanduser().absolute(),
            listings=tuple(path.absolute() for path in self.listings),
            headers=tuple(map(header, self.headers)),
            include_dirs=include_dirs,
            libraries=tuple(path.absolute() for path in self.libraries),
            rules=tuple(path.absolute() for path in self.rules),
        )

    def amended(self, more: Request) -> Request:
        """With the paths of `more` too. Each takes the place of one of the same name that is gone."""
        return replace(
            self,
            tensorflow=more.tensorflow or self.tensorflow,
            listings=_merged(self.listings, more.listings),
            headers=_merged(self.headers, more.headers),
            include_dirs=_merged(self.include_dirs, more.include_dirs),
            libraries=_merged(self.libraries, more.libraries),
            rules=_merged(self.rules, more.rules),
        )

    def key(self, *more: str) -> str:
        """Covers the generator's own files too. The store watches the contents of headers and libraries."""
        anchored = self.anchored()
        digest = hashlib.sha256(repr((more, replace(anchored, base_rules=()))).encode())
        for paths in (anchored.headers, anchored.include_dirs, anchored.libraries):
            digest.update(repr([str(path.resolve() if path.is_absolute() else path) for path in paths]).encode())
        own = (Path(__file__).parent, tfraw_shim.ROOT, Path(plans.__file__), Path(table.__file__))
        for group in (own, self.listings, self.rules, self.base_rules):
            digest.update(repr([file_digests(root) for root in group]).encode())
        return digest.hexdigest()


def is_gone(path: Path) -> bool:
    """For a path of an anchored request."""
    return path.is_absolute() and not path.exists()


def _merged(old: tuple[Path, ...], new: tuple[Path, ...]) -> tuple[Path, ...]:
    paths = list(old)
    for path in new:
        if not any(path.resolve() == known.resolve() for known in paths):
            vacant = [n for n, known in enumerate(paths) if known.name == path.name and is_gone(known)]
            if vacant:
                paths[vacant[0]] = path
            else:
                paths.append(path)
    return tuple(paths)


def file_digests(root: Path) -> list[tuple[str, str]]:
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
