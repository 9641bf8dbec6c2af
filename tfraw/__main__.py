"""`python -m tfraw` is the `tfraw` command."""

import sys

from tfraw_codegen.cli import main

if __name__ == "__main__":
    sys.exit(main())
