"""`python -m mirsift` is the command line."""

import sys

from mirsift.cli import main

if __name__ == "__main__":
    sys.exit(main())
