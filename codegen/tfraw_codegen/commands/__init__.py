"""One module for each command. Each has `register(subparsers)`, and imports what it needs only when it runs."""
