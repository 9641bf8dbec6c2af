"""Reads listings: Javadoc pages and hand-typed lists that say which members are wanted."""

from pathlib import Path

from tfraw_codegen.listings.files import read_listings

__all__ = ["REFERENCE_LISTING", "read_listings"]

REFERENCE_LISTING = Path(__file__).parent.parent / "data" / "reference.txt"
