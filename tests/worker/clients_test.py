"""Runs each program of clients.py under the command: clients_test.py COMMAND CASE..."""

import subprocess
import sys
import unittest
from pathlib import Path

from preloading import python_with, run_cases, run_for_log, skip_without_gpu

COMMAND = Path(sys.argv[1]).resolve()


def run(program):
    client = [python_with("torch"), Path(__file__).with_name("clients.py"), program]
    output, _ = run_for_log([COMMAND, "run", "--", *client], {"FASTGEMM_LOG": 0})
    print(program, output.decode())


class Programs(unittest.TestCase):
    def test_a_forked_child_can_use_cuda(self):
        run("forked_child")

    def test_visible_devices_can_still_be_set(self):
        run("visible_devices")

    def test_all_memory_goes_back(self):
        run("memory_goes_back")

    def test_a_program_with_cuda_gains_at_once_and_never_waits_behind_its_own_work(self):
        run("with_cuda")

    def test_thread_limits_and_floating_point_flags(self):
        run("keeps_its_threads")
        run("as_its_blas")


if __name__ == "__main__":
    # In another process, whose context is gone before the GPU's memory is measured.
    if len(sys.argv) == 3 and sys.argv[2] == "--probe":
        skip_without_gpu(COMMAND.parent / "libfastgemm.so")
    else:
        status = subprocess.run([sys.executable, *sys.argv[:2], "--probe"], check=False).returncode
        sys.exit(status) if status != 0 else run_cases(*sys.argv[2:])
