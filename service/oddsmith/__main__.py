"""`python -m oddsmith`, the same as the `oddsmith` command."""

import sys

from oddsmith.cli import main

if __name__ == "__main__":
    sys.exit(main())
