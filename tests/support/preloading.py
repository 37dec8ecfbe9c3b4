"""Runs programs over the library, and reads from its log which calls reached it."""

import ctypes
import os
import re
import subprocess
import sys
import unittest
from collections import Counter
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
SKIPPED = 77
LOG_LINE = re.compile(r"^fastgemm: (\w+) .*?\bkernel=(\S+).*\n", re.MULTILINE)


def skip(reason):
    print(reason)
    sys.exit(SKIPPED)


def python_with(module):
    """One that has PyPI's wheel: the project's environment, or else this interpreter."""
    for python in (SOURCE / ".venv/bin/python", Path(sys.executable)):
        find = f"import importlib.util as u; print(u.find_spec('{module}').origin)"
        if python.exists():
            found = subprocess.run([python, "-c", find], capture_output=True, check=False)
            if b"site-packages" in found.stdout:
                return python
    return skip(f"no Python here has the wheel of {module}")


def run_cases(*names):
    """unittest's main, but a run with a skipped case counts as skipped, and an empty one fails."""
    result = unittest.main(argv=[sys.argv[0], *names], exit=False).result
    if not result.wasSuccessful() or result.testsRun == 0:
        sys.exit(1)
    if result.skipped:
        skip(result.skipped[0][1])


def skip_without_gpu(library):
    info = ctypes.CDLL(str(library)).fastgemm_info
    info.restype = ctypes.c_char_p
    report = info().decode()
    if "runs on device" not in report:
        skip(report.partition("host BLAS")[0])


def run_for_log(command, variables, **options):
    """Runs with default settings but `variables`. Returns the output and the log."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("FASTGEMM_") and name != "LD_PRELOAD"
    }
    environment |= {"FASTGEMM_LOG": "1"} | {name: str(value) for name, value in variables.items()}
    if "LD_LIBRARY_PATH" in variables and os.environ.get("LD_LIBRARY_PATH"):
        environment["LD_LIBRARY_PATH"] += ":" + os.environ["LD_LIBRARY_PATH"]  # may hold the driver
    result = subprocess.run(command, env=environment, capture_output=True, check=False, **options)
    log = result.stderr.decode(errors="replace")
    messages = LOG_LINE.sub("", log)
    sys.stderr.write(messages)
    assert result.returncode == 0, f"{command[0]} exited with {result.returncode}"
    assert "using the CPU" not in messages, "a call was meant for the GPU, but fell back"
    return result.stdout, log


def count_calls(log):
    """By (routine, kernel)."""
    return Counter(LOG_LINE.findall(log))


def run_logged(command, variables, **options):
    output, log = run_for_log(command, variables, **options)
    return output, count_calls(log)
