"""The rows of the table. Each module has one `rows(effort)`, and the work that it times."""
