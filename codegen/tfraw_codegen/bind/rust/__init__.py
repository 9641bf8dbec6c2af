"""Rust: a crate in which owners drop, views borrow, and a failure is a `Result`."""
