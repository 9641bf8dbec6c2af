"""The stated limits on input."""

MAX_PAGE_BYTES = 64 * 2**20
MAX_ARCHIVE_BYTES = 2 * 2**30  # All pages of one jar, unpacked.
MAX_NESTING = 32  # Brackets in one type or annotation.
