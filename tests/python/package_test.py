"""The Python package over this build's libraries: package_test.py FASTGEMM FILE CASE..."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from preloading import SOURCE, python_with, skip_without_gpu

BUILD = Path(sys.argv[1]).resolve().parent
NEEDS = {"CuPy": "cupy", "InJuliasStyle": "cupy", "Jax": "jax", "Recorders": "torch"}

if __name__ == "__main__":
    need = next((NEEDS[case] for case in sys.argv if case in NEEDS), "scipy")
    if need in ("cupy", "jax"):
        skip_without_gpu(BUILD / "libfastgemm.so")
    python = python_with(need)
    with tempfile.TemporaryDirectory() as prefix:  # a prefix above the package, as with pip
        shutil.copytree(SOURCE / "compat/python/fastgemm", Path(prefix) / "fastgemm")
        for folder in ("bin", "lib"):
            (Path(prefix) / folder).symlink_to(BUILD)
        environment = os.environ | {"PYTHONPATH": f"{prefix}:{os.environ['PYTHONPATH']}"}
        sys.exit(subprocess.call([python, *sys.argv[2:]], env=environment))
