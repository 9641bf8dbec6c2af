"""Finds the pages in files, folders and jars, and reads each in its layout."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from tfraw_codegen.errors import UserError
from tfraw_codegen.listings.collector import Collector, problem
from tfraw_codegen.listings.html_page import read_html_page
from tfraw_codegen.listings.model import Listing, Location
from tfraw_codegen.listings.text import plain_text
from tfraw_codegen.listings.text_page import is_page, read_text_page
from tfraw_codegen.listings.typed_list import read_typed_list

MAX_PAGE_BYTES = 64 * 2**20
MAX_ARCHIVE_BYTES = 2 * 2**30  # All pages of one jar, unpacked.
_HTML_SUFFIXES = (".html", ".htm")
_TEXT_SUFFIXES = (".txt", ".md")
_ARCHIVE_SUFFIXES = (".jar", ".zip")
_HTML_START = re.compile(r"\s*<(?:!|\?xml|(?:html|head|body|div|main|section|table)\b)", re.IGNORECASE)
_HTML_PAGE = re.compile(r"^<(?:!doctype )?html\b", re.IGNORECASE | re.MULTILINE)
_CURE = "Give a Javadoc class or class-use page, or a UTF-8 list of lines such as Class.method(int i)."


def read_listings(paths: Sequence[Path]) -> Listing:
    """Reads files, folders of pages and Javadoc jars. Each member comes once, in order of first appearance."""
    found = Collector()
    for path in paths:
        try:
            listing = _read_path(path)
        except OSError as error:
            raise UserError(
                f"Cannot read {error.filename or path}: {error.strerror or error}. Check the path."
            ) from None
        if not _names_something(listing):
            first_problem = f"\n{listing.problems[0]}" if listing.problems else ""
            raise UserError(f"{path} is not a listing: it names no class or member. {_CURE}{first_problem}")
        found.add_listing(listing)
    return found.listing()


def read_page(text: str, file: str) -> Listing:
    """Reads one page or list. The result is empty if the text is neither."""
    if "\0" in text:
        raise UserError(f"{file} is not a listing: it has NUL characters. {_CURE}")
    if _HTML_START.match(text) or _HTML_PAGE.search(text):
        listing = read_html_page(text, file)
    else:
        text = plain_text(text)
        listing = read_text_page(text, file) if is_page(text) else read_typed_list(text, file)
    return listing or Listing((), (), ())


def _names_something(listing: Listing) -> bool:
    return bool(listing.members or listing.classes)


def _read_path(path: Path) -> Listing:
    if path.is_dir():
        pages = _folder_pages(path)
    elif path.suffix.lower() in _ARCHIVE_SUFFIXES:
        pages = _archive_pages(path)
    else:
        return _read_file(path)
    found = Collector()
    for page in pages:
        found.add_listing(page)
    return found.listing()


def _read_file(path: Path) -> Listing:
    with path.open("rb") as stream:
        return _read_stream(stream, str(path))


def _read_stream(stream: IO[bytes], file: str) -> Listing:
    data = stream.read(MAX_PAGE_BYTES + 1)
    if len(data) > MAX_PAGE_BYTES:
        raise UserError(f"{file} is larger than {MAX_PAGE_BYTES >> 20} MiB, the limit for a page. Split it.")
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise UserError(f"{file} is not a listing in UTF-8: byte {error.start} is invalid. Save it as UTF-8.") from None
    return read_page(text, file)


def _folder_pages(folder: Path) -> Iterator[Listing]:
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        # Javadoc keeps its licences in legal/.
        if not path.is_file() or "legal" in parts[:-1] or any(part.startswith(".") for part in parts):
            continue
        if path.suffix.lower() in _HTML_SUFFIXES:
            yield _read_file(path)
        elif path.suffix.lower() in _TEXT_SUFFIXES:
            listing = _read_file(path)
            skipped = problem(Location(str(path), 1), path.name, "skipped a file that is not a listing")
            yield listing if _names_something(listing) else Listing((), (), (skipped,))


def _archive_pages(path: Path) -> Iterator[Listing]:
    try:
        with zipfile.ZipFile(path) as archive:
            entries = [entry for entry in archive.infolist() if entry.filename.lower().endswith(_HTML_SUFFIXES)]
            if sum(entry.file_size for entry in entries) > MAX_ARCHIVE_BYTES:
                limit = f"{MAX_ARCHIVE_BYTES >> 30} GiB"
                raise UserError(
                    f"{path} unpacks to more than {limit}, the limit for a jar. Give only the pages you need."
                )
            for entry in sorted(entries, key=lambda entry: entry.filename.split("/")):
                with archive.open(entry) as stream:
                    yield _read_stream(stream, f"{path}!/{entry.filename}")
    # zipfile raises RuntimeError for a password or an unknown compression.
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError) as error:
        raise UserError(f"{path} is not a readable jar: {error}. Download it again.") from None
