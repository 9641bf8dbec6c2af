"""Headers of other projects that a wheel includes by a path which its `include` folder alone does not resolve.

They lie somewhere under `external/`, in folders whose names change with TensorFlow's build system.
"""

import os
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from tfraw_codegen.errors import SourceError

# Others are found too, but each costs a parse that fails.
KNOWN = ("farmhash.h", "highwayhash/sip_hash.h", "ml_dtypes/include/float8.h", "nsync_cv.h", "utf8_validity.h")


class MissingHeader(SourceError):
    def __init__(self, message: str, name: str, includer: Path) -> None:
        super().__init__(message)
        self.name = name
        self.includer = includer


def folders_for(names: Iterable[str], include_root: Path) -> list[Path]:
    """For each name that exactly one project has, the outermost folder that resolves it."""
    external = include_root / "external"
    found: dict[PurePosixPath, list[Path]] = {PurePosixPath(name): [] for name in names}
    for folder, _, files in os.walk(external):
        for name, folders in found.items():
            if name.name in files and (path := Path(folder, name.name)).parts[-len(name.parts) :] == name.parts:
                folders.append(path.parents[len(name.parts) - 1])
    return [
        min(folders, key=lambda folder: (len(folder.parts), folder))
        for folders in found.values()
        if len({folder.parts[: len(external.parts) + 1] for folder in folders}) == 1
    ]
