"""Matches listings to what the headers declare."""
