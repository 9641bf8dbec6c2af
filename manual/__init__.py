"""Makes the site of the manual, and its pictures. `make docs` runs it through MkDocs."""
