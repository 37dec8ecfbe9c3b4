"""`fastgemm run`, `fastgemm compare` and the search for a host BLAS, as a user meets them."""

import functools
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from preloading import SOURCE, python_with, run_cases

FASTGEMM, BAD_BLAS, OLD_DRIVER = (Path(path).resolve() for path in sys.argv[1:4])
LIBRARY = (FASTGEMM.parent / "libfastgemm.so").resolve()
CUBLAS_NAMES = LIBRARY.with_name("libfastgemm-cublas.so")

# multiply() gives [[1, 2], [3, 4]] squared, through whichever cblas_sgemm the process has.
PRELUDE = """
import ctypes, os
def multiply(library=ctypes.CDLL(None), name="cblas_sgemm", integer=ctypes.c_int):
    a, c, two = (ctypes.c_float * 4)(1, 2, 3, 4), (ctypes.c_float * 4)(), integer(2)
    one, zero = ctypes.c_float(1), ctypes.c_float(0)
    library[name](101, 111, 111, two, two, two, one, a, two, a, two, zero, c, two)
    return list(c)
"""
CHECK = "assert multiply() == [7, 10, 15, 22]\n"

RELOADS = f"""
import _ctypes
for _ in range(2):
    library = ctypes.CDLL({str(LIBRARY)!r})
    assert multiply(library) == [7, 10, 15, 22]
    _ctypes.dlclose(library._handle)
"""

# Enough to repay the GPU's start.
LARGE_PRODUCTS = """
n, one = 3000, ctypes.c_float(1)
a, c = ((ctypes.c_float * n**2)() for _ in range(2))
for _ in range(3):
    ctypes.CDLL(None).cblas_sgemm(101, 111, 111, n, n, n, one, a, n, a, n, one, c, n)
"""

# An 8 x 8 x k product of random numbers.
LONG_PRODUCT = """
import array, random
random.seed(1)
values = array.array("f", (random.random() - 0.5 for _ in range(16 * k)))
a, b = ((ctypes.c_float * (8 * k)).from_buffer(values, start) for start in (0, 32 * k))
c, one, zero = (ctypes.c_float * 64)(), ctypes.c_float(1), ctypes.c_float(0)
ctypes.CDLL(None).cblas_sgemm(102, 111, 111, 8, 8, k, one, a, 8, b, k, zero, c, 8)
"""


def python(code):
    return [sys.executable, "-c", PRELUDE + code]


def environment(**variables):
    kept = {name: value for name, value in os.environ.items() if not name.startswith("FASTGEMM_")}
    return kept | {name: str(value) for name, value in variables.items()}


def fastgemm(*words, command=FASTGEMM, **variables):
    options = {"capture_output": True, "text": True, "timeout": 60}
    return subprocess.run([command, *words], env=environment(**variables), check=False, **options)


@functools.cache
def has_gpu():
    return "runs on device" in fastgemm("info").stdout


class Case(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.scratch)

    def assert_quiet_success(self, result):
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def assert_cpu_serves(self, why, **variables):
        self.assertRegex(fastgemm("info", **variables).stdout, f"in use: .*{why}")
        result = fastgemm("run", "--device=gpu", *python(CHECK * 3), **variables)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stderr, f"^fastgemm: using the CPU, not the GPU: .*{why}.*\n$")


class Run(Case):
    def test_flags_set_variables_and_an_existing_preload_stays(self):
        flags = ["--log", "--math=tf32", "--device-memory", "2G"]
        lines = fastgemm("run", *flags, "--", "env", LD_PRELOAD="libm.so.6").stdout.splitlines()
        expected = {"FASTGEMM_LOG=1", "FASTGEMM_MATH=tf32", "FASTGEMM_DEVICE_MEMORY=2G"}
        self.assertLessEqual(
            expected | {f"LD_PRELOAD={LIBRARY}:{CUBLAS_NAMES}:libm.so.6"}, set(lines)
        )

    def test_words_reach_the_program_as_they_are(self):
        words = ["--help", "$HOME; *", ""]
        self.assertEqual(fastgemm("run", "--log=0", "echo", "[a,b]", "--").stdout, "[a,b] --\n")
        self.assertEqual(fastgemm("run", "printf", "%s|", *words).stdout, "--help|$HOME; *||")

    def test_mistakes_are_named(self):
        for words, status, message in [
            (["run"], 2, "name a program"),
            (["run", "--fast", "true"], 2, "unknown option '--fast'"),
            (["run", "--device=tpu", "true"], 2, "--device cannot be 'tpu'; use auto, gpu or cpu"),
            (["run", "--log", "1", "--", "true"], 2, "'1' stands before --"),
            (["run", "--threads", "--", "true"], 2, "--threads needs a value"),
            (["run", "--", self.scratch / "absent"], 127, "No such file"),
            (["compare", "--json", self.scratch / "no/file", "true"], 125, "could not write"),
        ]:
            result = fastgemm(*words)
            self.assertEqual(result.returncode, status, words)
            self.assertIn(message, result.stderr)

    def test_status_and_signals_pass_through(self):
        for verb in ("run", "compare"):
            self.assertEqual(fastgemm(verb, "sh", "-c", "exit 42").returncode, 42)
            self.assertEqual(fastgemm(verb, "sh", "-c", "kill $$").returncode, -signal.SIGTERM)
            trap = "trap 'exit 7' TERM; echo; for i in $(seq 100); do sleep 0.1; done"
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            with subprocess.Popen([FASTGEMM, verb, "sh", "-c", trap], **pipes) as process:
                process.stdout.readline()
                process.terminate()
                self.assertEqual(process.wait(), 7)

    def test_a_folder_with_a_space_in_its_name(self):
        folder = self.scratch / "my tools"
        folder.mkdir()
        shutil.copy(LIBRARY, folder / "libfastgemm.so.0")
        shutil.copy(CUBLAS_NAMES, folder)
        command = shutil.copy(FASTGEMM, folder)
        self.assert_quiet_success(fastgemm("run", *python(CHECK), command=command))

    def test_a_program_without_products_gets_no_output_threads_or_driver(self):
        result = fastgemm("run", "cat", "/proc/self/status", "/proc/self/maps")
        self.assert_quiet_success(result)
        self.assertIn("libfastgemm", result.stdout)
        self.assertIn("Threads:\t1\n", result.stdout)
        self.assertNotRegex(result.stdout, "libcuda|lib[a-z]*blas")

    def test_small_calls_do_not_even_look_for_the_driver(self):
        result = fastgemm("run", *python(CHECK * 1000), LD_DEBUG="libs")
        self.assertEqual(result.returncode, 0)
        self.assertIn("libopenblas", result.stderr)
        self.assertNotIn("libcuda", result.stderr)

    def test_calls_before_and_after_dlclose(self):
        self.assert_quiet_success(fastgemm(*python(RELOADS)[1:], command=sys.executable))


class Summary(Case):
    def summary(self, *flags):
        result = fastgemm("run", "--summary", *flags, "--", *python(CHECK * 3 + "os._exit(4)"))
        self.assertEqual(result.returncode, 4, result.stderr)
        return result.stderr

    def test_it_gives_each_routine_its_side_and_the_reason(self):
        self.assertRegex(self.summary(), r"cblas_sgemm +CPU: too small +3 .*\ntotal +CPU +3 ")
        self.assertRegex(self.summary("--device=cpu"), "cblas_sgemm +CPU: the device is set to cpu")

    def test_a_routine_that_is_left_out_stays_on_the_cpu(self):
        left_out = "CPU: not in FASTGEMM_ROUTINES"
        self.assertIn(left_out, self.summary("--device=gpu", "--routines", "dgemm, SSYRK"))
        self.assertNotIn(left_out, self.summary("--device=gpu", "--routines", "dgemm,sgemm"))
        self.assertIn("--routines cannot be", fastgemm("run", "--routines=sgemv", "true").stderr)

    def test_it_says_when_no_call_came(self):
        self.assertIn("no call was intercepted", fastgemm("run", "--summary", "true").stderr)

    def test_a_program_may_end_while_the_gpu_starts(self):
        for program in (["true"], python(CHECK), python("os.fork() and os.wait()\n" + CHECK)):
            self.assertEqual(fastgemm("run", "--warm", *program).returncode, 0)


class Help(Case):
    def test_the_manual_page_has_every_option(self):
        page = (SOURCE / "docs/fastgemm.1").read_text().replace("\\-", "-")
        flags = set(re.findall(r"^ +(--[a-z-]+)", fastgemm("--help").stdout, re.M)) - {
            "--help",
            "--version",
        }
        self.assertGreater(len(flags), 10)
        self.assertEqual(flags, set(re.findall(r"^\.TP\n\.B\w? (--[a-z-]+)", page, re.M)))

    def test_each_option_stands_apart_from_its_meaning(self):
        for words in ([], ["bench"]):
            options = re.findall(r"^  --.*\n(?: {8}.*)?", fastgemm(*words, "--help").stdout, re.M)
            self.assertGreater(len(options), 10)
            for option in options:
                self.assertRegex(option, r"^  --[a-z-]+( [^ ]+)?\s{2,}\S")
        self.assertRegex(fastgemm("--help").stdout, r"auto\|always\|never\s+which cuBLAS calls")

    def test_every_subcommand_has_help_and_a_version(self):
        for words in ([], ["run"], ["compare"], ["bench"], ["info"]):
            for flag, start in [("--help", "usage: fastgemm "), ("--version", "fastgemm 0.")]:
                result = fastgemm(*words, flag)
                self.assert_quiet_success(result)
                self.assertTrue(result.stdout.startswith(start), (words, result.stdout))

    def test_each_kernel_that_info_lists_can_be_forced(self):
        lines = fastgemm("info").stdout.partition("\nkernels\n")[2].splitlines()
        self.assertGreater(len(lines), 10)
        for line in lines:
            self.assert_quiet_success(fastgemm("run", "--kernel", line.split()[0], "true"))


class UnusableGpu(Case):
    """With the real CUDA runtime, and a driver that is missing or old."""

    def setUp(self):
        super().setUp()
        if "built without the CUDA toolkit" in fastgemm("info").stdout:
            self.skipTest("built without the CUDA toolkit")

    def test_no_driver(self):
        (self.scratch / "libcuda.so.1").touch()  # hides any real one
        self.assert_cpu_serves("no NVIDIA driver", LD_LIBRARY_PATH=self.scratch)

    def test_the_command_says_why_once_a_call_would_have_gained(self):
        (self.scratch / "libcuda.so.1").touch()
        variables = {"LD_LIBRARY_PATH": self.scratch, "OPENBLAS_NUM_THREADS": 1}
        self.assert_quiet_success(fastgemm("run", *python(CHECK), **variables))
        result = fastgemm("run", *python(LARGE_PRODUCTS), **variables)
        self.assertRegex(result.stderr, "^fastgemm: using the CPU, not the GPU: no NVIDIA.*\n$")

    def test_an_old_driver(self):
        shutil.copy(OLD_DRIVER, self.scratch / "libcuda.so.1")
        self.assert_cpu_serves("driver supports CUDA 11.0", LD_LIBRARY_PATH=self.scratch)


class RealGpu(Case):
    def setUp(self):
        super().setUp()
        if not has_gpu():
            self.skipTest("there is no GPU")

    def test_calls_before_and_after_dlclose(self):
        variables = {"command": sys.executable, "FASTGEMM_DEVICE": "gpu"}
        self.assert_quiet_success(fastgemm(*python(RELOADS)[1:], **variables))

    def test_the_gpu_takes_over_a_long_first_product(self):
        client = [
            python_with("numpy"),
            SOURCE / "tests/clients/python_client.py",
            "long_first_product",
        ]
        result = fastgemm("run", "--log", *client, OPENBLAS_NUM_THREADS=1)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stderr, r"^fastgemm: \w+dgemm.* kernel=(residues_|\w+_f64_)")

    def test_measured_rates_are_hoppers_own(self):
        known, measured = (
            fastgemm("info", **more).stdout for more in ({}, {"FASTGEMM_UNKNOWN_CARD": 1})
        )
        if "as known" in known:
            self.assertIn("measured: fma 128, mma 1024, wgmma 2048, fma64 64, mma64 128", measured)
        else:
            self.assertEqual(known, measured)

    def test_no_visible_gpu(self):
        self.assert_cpu_serves("no GPU is visible", CUDA_VISIBLE_DEVICES="")

    def test_no_matching_kernel(self):
        # The driver may then use neither the machine code nor the PTX.
        variables = {"CUDA_FORCE_PTX_JIT": 1, "CUDA_DISABLE_PTX_JIT": 1, "CUDA_CACHE_DISABLE": 1}
        self.assert_cpu_serves("could not load kernels", **variables)


class HostBlas(Case):
    def assert_right_with_one_message(self, message, **variables):
        result = fastgemm("run", *python(CHECK * 3), **variables)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(len(result.stderr.splitlines()), 1, result.stderr)
        self.assertIn(message, result.stderr)

    def test_a_library_that_will_not_do(self):
        for library, message in [
            (self.scratch / "absent.so", "No such file"),
            (LIBRARY, "fastgemm's own"),
            ("libm.so.6", "it has no sgemm_"),
            (FASTGEMM.parent / "tests/process/libstub_blas.so", "gets a small product wrong"),
        ]:
            self.assert_right_with_one_message(message, FASTGEMM_HOST_BLAS=library)

    def test_a_library_that_calls_back(self):
        variables = {"FASTGEMM_HOST_BLAS": BAD_BLAS, "BAD_BLAS": "callback"}
        self.assert_right_with_one_message("calls back into fastgemm", **variables)

    def test_a_loaded_library_that_is_not_a_whole_blas_is_passed_over(self):
        code = f"ctypes.CDLL({str(BAD_BLAS)!r})\n" + CHECK
        self.assert_quiet_success(fastgemm("run", *python(code), BAD_BLAS="drift"))

    def test_no_blas_is_loaded_until_a_call_needs_one(self):
        code = (
            "multiply(integer=lambda _: 0)\nassert 'openblas' not in open('/proc/self/maps').read()"
        )
        result = fastgemm("run", *python(code))
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stderr, "^fastgemm: cblas_sgemm: ld. = 0")

    def test_the_suffixed_names(self):
        for name in ("cblas_sgemm64_", "cblas_sgemm_64"):
            code = f"assert multiply(name='{name}', integer=ctypes.c_int64) == [7, 10, 15, 22]"
            self.assert_quiet_success(fastgemm("run", *python(code)))

    def test_plain_names_take_the_width_of_the_programs_blas(self):
        # A length whose lower half is 2, and which is negative as 64 bits.
        code = "print(multiply(integer=lambda two: ctypes.c_int64(two - 2**32)))"
        narrow = fastgemm("run", *python(code), LD_PRELOAD="libopenblas.so.0")
        self.assertIn("[7.0, 10.0, 15.0, 22.0]", narrow.stdout)
        wide = fastgemm("run", *python(code), LD_PRELOAD="libopenblas64.so.0")
        if "cannot be preloaded" in wide.stderr:
            self.skipTest("libopenblas64 is missing")
        self.assertRegex(wide.stdout, "SGEMM +parameter number +3")
        self.assertIn("[0.0, 0.0, 0.0, 0.0]", wide.stdout)


class Compare(Case):
    def compare(self, *program, **variables):
        path = self.scratch / "report.json"
        result = fastgemm(
            "compare", "--json", path, "--", *program, TMPDIR=self.scratch, **variables
        )
        self.assertEqual(list(self.scratch.iterdir()), [path])
        return result, json.loads(path.read_text())

    def test_calls_of_all_processes_are_counted_however_they_end(self):
        forks = python(CHECK + "if os.fork(): os.wait()\n" + CHECK + "os._exit(0)")
        result, report = self.compare("sh", "-c", '"$@" && "$@"', "sh", *forks)
        self.assertEqual(result.returncode, 0)
        self.assertRegex(result.stderr, r"cblas_sgemm +NN 2x2x2 +host +6 ")
        self.assertEqual(result.stderr.count("compared with"), 1)
        self.assertEqual([(row["m"], row["calls"]) for row in report["rows"]], [(2, 6)])
        self.assertTrue(report["within_bounds"])
        self.assertIn("nothing ran on the GPU", result.stderr)

    def test_a_result_out_of_bounds_fails(self):
        variables = {"FASTGEMM_HOST_BLAS": BAD_BLAS, "BAD_BLAS": "drift"}
        result, report = self.compare(*python("multiply()"), **variables)
        self.assertEqual(result.returncode, 1)
        self.assertIn("OUT OF BOUNDS", result.stderr)
        self.assertFalse(report["within_bounds"])

    def test_so_does_one_that_only_the_tolerance_in_norm_sees(self):
        for fault, k in [("zeros", 500000), ("tf32", 4096)]:
            variables = {"FASTGEMM_HOST_BLAS": BAD_BLAS, "BAD_BLAS": fault}
            program = python(f"k = {k}" + LONG_PRODUCT)
            result, report = self.compare(*program, FASTGEMM_DEVICE="cpu", **variables)
            self.assertEqual(result.returncode, 1, result.stderr)
            self.assertIn("OUT OF BOUNDS", result.stderr)
            self.assertFalse(report["within_bounds"])
            self.assertLess(report["worst"], 1)
            self.assertGreater(report["of_gate"], 1)

    def test_it_says_when_no_call_came(self):
        result, report = self.compare("true")
        self.assertEqual(result.stderr.count("no call was intercepted"), 1)
        self.assertIn("inside LAPACK", result.stderr)
        self.assertEqual(report["calls"], 0)

    def test_the_variable_alone_reports_at_exit(self):
        with_calls = fastgemm("run", *python(CHECK * 2), FASTGEMM_COMPARE=1)
        self.assertRegex(with_calls.stderr, r"cblas_sgemm +NN 2x2x2 +host +2 ")
        without = fastgemm("run", *python(""), FASTGEMM_COMPARE=1)
        self.assertIn("no call was intercepted", without.stderr)


if __name__ == "__main__":
    run_cases(*sys.argv[4:])
