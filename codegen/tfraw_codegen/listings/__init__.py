"""Reads listings: Javadoc pages and hand-typed lists that say which members are wanted."""

from pathlib import Path

from tfraw_codegen.listings.files import read_listings
from tfraw_codegen.listings.model import (
    FREE_FUNCTION_OWNER,
    Annotation,
    ListedClass,
    ListedMember,
    ListedParam,
    Listing,
    Location,
    Problem,
)

REFERENCE_LISTING = Path(__file__).parent.parent / "data" / "reference.txt"

__all__ = [
    "FREE_FUNCTION_OWNER",
    "REFERENCE_LISTING",
    "Annotation",
    "ListedClass",
    "ListedMember",
    "ListedParam",
    "Listing",
    "Location",
    "Problem",
    "read_listings",
]
