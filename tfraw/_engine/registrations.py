"""Which add-on each op has its kernels from. The shim's `startup.cc` does the registering."""

from __future__ import annotations

from pathlib import Path

from tfraw_ffi.c import ffi, libc


class Registrations:
    def __init__(self) -> None:
        self.changed: set[str] = set()  # Ops whose kernels, if any were made, are out of date.
        self._addons: dict[Path, tuple[int, set[str]]] = {}  # By folder: its handle and its ops. The last one wins.

    def note_load(self, folder: Path, handle: int, has_failed: bool) -> None:
        """An add-on that failed half way gives back what it had taken by then."""
        if folder in self._addons:
            return
        ops = set(ffi.string(ffi.cast("char *(*)(void)", libc.dlsym(handle, b"tfraw_addon_ops"))()).decode().split())
        self.changed |= ops
        if not has_failed:
            self._addons[folder] = handle, ops
        elif affected := [other for other, (_, theirs) in self._addons.items() if theirs & ops]:
            self._register_from(affected[0])

    def prefer(self, folder: Path) -> None:
        """For an add-on that is asked for again, perhaps after another has replaced its kernels."""
        order, ops = list(self._addons), self._addons[folder][1]
        if any(self._addons[later][1] & ops for later in order[order.index(folder) + 1 :]):
            self._addons[folder] = self._addons.pop(folder)
            self._register_from(folder)

    def named_in(self, text: str | None) -> set[Path]:
        """The add-ons of which this text may be a new version: it registers one of their ops."""
        if text is None or "REGISTER" not in text:
            return set()
        return {folder for folder, (_, ops) in self._addons.items() if any(f'"{op}"' in text for op in ops)}

    def _register_from(self, first: Path) -> None:
        """And those after it that share an op with one that goes again, which keeps their order."""
        order, renewed = list(self._addons), set(self._addons[first][1])
        for handle, ops in map(self._addons.__getitem__, order[order.index(first) :]):
            if ops & renewed:
                ffi.cast("void(*)(void)", libc.dlsym(handle, b"tfraw_addon_register_again"))()
                renewed |= ops
        self.changed |= renewed
