"""Under `fastgemm run`, each caller keeps its own cuBLAS: binding_test.py COMMAND FOLDER OLD_DRIVER

Each stand-in returns its version from a GEMM.
"""

import json
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

from preloading import run_cases, run_for_log

COMMAND, FOLDER, OLD_DRIVER = sys.argv[1:4]
PRELUDE = f"""
from ctypes import *
def plugin(major, mode=RTLD_LOCAL): return CDLL(f"{FOLDER}/libplugin_{{major}}.so", mode)
def by_name(): return CDLL(None).cublasSgemm_v2(None, 0, 0, 1, 1, 1, *[None] * 8)
"""


def run(script, *flags, verb="run", **variables):
    command = [COMMAND, verb, *flags, "--", sys.executable, "-c", PRELUDE + script]
    output, log = run_for_log(command, variables)
    return output.decode().split(), log


class Binding(unittest.TestCase):
    def test_two_versions_in_one_process(self):
        for modes in ["RTLD_LOCAL"] * 2, ["RTLD_GLOBAL", "RTLD_LOCAL"], ["RTLD_GLOBAL"] * 2:
            for first, second in (12, 13), (13, 12):
                output, log = run(
                    f"a, b = plugin({first}, {modes[0]}), plugin({second}, {modes[1]})\n"
                    "print(a.multiply(1), b.multiply(1), a.multiply(1))"
                )
                self.assertEqual(output, [str(first), str(second), str(first)])
                self.assertEqual(log.count('reason="no clear gain" kernel=cublas'), 3)

    def test_no_cublas_is_loaded_and_one_that_comes_later_is_found(self):
        output, _ = run(
            "print(by_name(), 'libcublas' in open('/proc/self/maps').read())\n"
            "plugin(12)\nprint(by_name())"
        )
        self.assertEqual(output, ["1", "False", "12"])

    def test_each_reason_is_logged(self):
        for major, flags, variables, reason in [
            (11, [], {}, "another version of cuBLAS"),
            (13, [], {}, "arguments that fastgemm refuses"),
            (13, ["--cublas", "never"], {}, "FASTGEMM_CUBLAS=never"),
            (13, [], {"CUBLAS_WORKSPACE_CONFIG": ":16:8"}, "a tiny workspace"),
            (13, [], {"CUBLAS_WORKSPACE_CONFIG": ":4096:8"}, "arguments that fastgemm refuses"),
            (13, [], {"CUBLAS_EMULATE_SINGLE_PRECISION": "1"}, "an emulation mode"),
            (13, [], {"CUBLAS_BATCH_INVARIANCE_FLAGS": "8"}, "batch invariance"),
        ]:
            output, log = run(f"print(plugin({major}).multiply(4096))", *flags, **variables)
            self.assertEqual(output, [str(major)])
            self.assertIn(f'm=4096 n=4096 k=4096 batch=1 reason="{reason}" kernel=cublas', log)

    def test_an_old_driver_is_named_once(self):
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy(OLD_DRIVER, Path(folder, "libcuda.so.1"))
            script = "p = plugin(13); print(p.multiply_validly(4096), p.multiply_validly(4096))"
            output, log = run(script, LD_LIBRARY_PATH=folder)
        self.assertEqual(output, ["13", "13"])
        (line,) = [line for line in log.splitlines() if "leaving every call to cuBLAS" in line]
        self.assertRegex(line, r"needs driver 5\d\d or later|without the CUDA toolkit")

    def test_compare_lists_what_was_passed_on(self):
        with tempfile.TemporaryDirectory() as folder:
            report = Path(folder, "report.json")
            script = "p = plugin(13); p.multiply(8); p.multiply(8)"
            _, log = run(script, "--json", report, verb="compare")
            (row,) = json.loads(report.read_text())["passed_on"]
        self.assertRegex(log, r"cublasSgemm_v2 +NN 8x8x8 +no clear gain +2\n")
        self.assertEqual((row["m"], row["reason"], row["calls"]), (8, "no clear gain", 2))


if __name__ == "__main__":
    run_cases()
