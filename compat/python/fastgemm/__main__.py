"""`python -m fastgemm` is the `fastgemm` command."""

import os
import sys

from ._library import installed

if __name__ == "__main__":
    os.execv(installed("bin", "fastgemm"), ["fastgemm", *sys.argv[1:]])
