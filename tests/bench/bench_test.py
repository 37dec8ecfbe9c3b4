"""`fastgemm bench`, as a user meets it: bench_test.py FASTGEMM BAD_BLAS cpu|gpu"""

import csv
import os
import pty
import resource
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from preloading import run_cases, skip_without_gpu

FASTGEMM, BAD_BLAS = (Path(path).resolve() for path in sys.argv[1:3])
QUICKLY = ["--rounds=1", "--batch-us", "1"]
MODES = ["fp32", "strict", "tf32", "f16", "bf16"]
ODD_SHAPES = ["33x17x129", "17X33x5:tn", "5x40x19:NT:3", "21x3x40:TT", "8x8x8:2"]


class Case(unittest.TestCase):
    variables = {}

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.scratch = Path(folder.name)

    def bench(self, *words, variables=None, **options):
        kept = {name: text for name, text in os.environ.items() if not name.startswith("FASTGEMM_")}
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        environment = kept | self.variables | (variables or {})
        command = [FASTGEMM, "bench", *QUICKLY, *words]
        return subprocess.run(command, env=environment, cwd=self.scratch, text=True, **options)

    def rows(self, *words, status=0, **options):
        self.result = self.bench(*words, "--csv", "out.csv", **options)
        self.assertEqual(self.result.returncode, status, self.result.stdout + self.result.stderr)
        with open(self.scratch / "out.csv", newline="") as file:
            return list(csv.DictReader(file))


def columns(rows, *names):
    return [" ".join(row[name] for name in names) for row in rows]


class Cpu(Case):
    variables = {"CUDA_VISIBLE_DEVICES": ""}

    def test_typed_shapes_beside_the_blas(self):
        rows = self.rows(*ODD_SHAPES)
        self.assertEqual(
            columns(rows, "transa", "transb", "m", "n", "k", "batch"),
            ["N N 33 17 129 1", "T N 17 33 5 1", "N T 5 40 19 3", "T T 21 3 40 1", "N N 8 8 8 2"],
        )
        self.assertEqual(set(columns(rows, "memory", "mode", "peer")), {"host fp32 BLAS"})
        for row in rows:
            us, peer_us = float(row["us"]), float(row["peer_us"])
            flops = 2 * int(row["m"]) * int(row["n"]) * int(row["k"]) * int(row["batch"])
            self.assertAlmostEqual(float(row["ratio"]) * us / peer_us, 1, places=3)
            self.assertAlmostEqual(float(row["tflops"]) * us * 1e6 / flops, 1, places=3)
            self.assertTrue(0 < float(row["error"]) < 1e-6 and 0 < float(row["peer_error"]) < 1e-6)
        self.assertRegex(self.result.stdout, r"(?s)no GPU is usable.*\n1/5 .*\n5/5 .*means")
        self.assertEqual(self.result.stderr, "")

    def test_every_mode_without_a_peer(self):
        rows = self.rows(*ODD_SHAPES, "--mode", ",".join(MODES), "--peer=none")
        self.assertEqual(columns(rows[:: len(ODD_SHAPES)], "mode"), MODES)
        self.assertEqual(set(columns(rows, "peer", "peer_us", "ratio", "kernel")), {"   host"})

    def test_the_columns_stay(self):
        self.assertEqual(
            " ".join(self.rows("1x1x1")[0]),
            "group transa transb m n k batch mode asked split_k kernel us tflops peer_us ratio "
            "error peer_error of_bound sm multiprocessors ghz gb_per_s memory peer data of_gate "
            "shared_bytes beta",
        )

    def test_a_file_names_its_data_unless_the_option_does(self):
        (self.scratch / "real.csv").write_text(
            "group,m,n,k,fastgemm_data\nlearning,9,8,7,one_hot\nwide,9,8,7,random_walk\n"
        )
        self.assertEqual(columns(self.rows("real.csv"), "data"), ["one_hot", "random_walk"])
        self.assertRegex(self.result.stdout, r"learning +[\d.]+ +worst .* worst on one_hot")
        self.assertEqual(columns(self.rows("real.csv", "--data=tiny"), "data"), ["tiny"] * 2)

    def test_many_seeds_in_one_run(self):
        rows = self.rows("30x20x200", "--data", "mixed:5:3,mixed:5,adjacency")
        names = ["mixed:5", "mixed:6", "mixed:7", "mixed:5", "adjacency"]
        self.assertEqual(columns(rows, "data"), names)
        errors = columns(rows, "error")
        self.assertEqual(errors[0], errors[3])
        self.assertGreater(len(set(errors[:3])), 1)
        self.assertEqual(self.result.stdout.count("rows of A: "), 4)

    def test_a_wrong_result_fails(self):
        variables = {"FASTGEMM_HOST_BLAS": str(BAD_BLAS), "BAD_BLAS": "drift"}
        self.rows("9x9x9", status=1, variables=variables)
        self.assertIn("WRONG", self.result.stdout)
        self.assertIn(BAD_BLAS.name, self.result.stdout)

    def test_so_does_one_that_only_the_tolerance_in_norm_sees(self):
        for fault, shape in [("zeros", "8x8x500000"), ("tf32", "32x32x4096")]:
            variables = {"FASTGEMM_HOST_BLAS": str(BAD_BLAS), "BAD_BLAS": fault}
            (row,) = self.rows(shape, status=1, variables=variables)
            self.assertLess(float(row["of_bound"]), 1)
            self.assertGreater(float(row["of_gate"]), 2)
            self.assertIn("WRONG", self.result.stdout)

    def test_text_stays_text(self):
        groups = ["=1+1", "+a", "-b", "@c", 'say "x", then', "\x1b[2J%n", "größe"]
        with open(self.scratch / "my shapes; $x.csv", "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([["group", *"mnk"], *([name, 2, 3, 4] for name in groups)])
        rows = self.rows("my shapes; $x.csv")
        self.assertEqual(columns(rows, "group"), [f"'{name}" for name in groups[:4]] + groups[4:])
        self.assertNotIn("\x1b", self.result.stdout)
        rows = self.rows("my shapes; $x.csv", "--group", "+A,@c")
        self.assertEqual(columns(rows, "group"), ["'+a", "'@c"])

    def test_a_shape_too_large_for_memory_is_skipped(self):
        rows = self.rows("1000000x1000000x1", "4x4x4", status=1)
        self.assertEqual(columns(rows, "m"), ["4"])
        self.assertRegex(self.result.stderr, r"skipping 1000000x1000000x1.*needs \d+ MiB")

    def test_so_is_one_that_passes_a_limit_on_the_process(self):
        rows = self.rows(
            *["8192x8192x1", "4x4x4"],
            status=1,
            variables={"OPENBLAS_NUM_THREADS": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)),
        )
        self.assertEqual(columns(rows, "m"), ["4"])
        self.assertIn("skipping 8192x8192x1", self.result.stderr)

    def test_mistakes_are_refused_before_anything_runs(self):
        (self.scratch / "good.csv").write_text("m,n,k\n1,2,3\n")
        (self.scratch / "bad.csv").write_text("m,n,k\n1,2,3\n1,x,3\n")
        for words, message in [
            ("", "name a shape"),
            ("4096", "neither a file nor a shape"),
            ("8x8x8 8x0x8", '8x0x8: n is "0"'),
            ("8x8x8 2147483648x1x1", "from 1 to 2147483647"),
            ("8x8x8:2147483648", "batch is"),
            ("2147483647x2147483647x2147483647:2147483647", "at most 2^40 elements"),
            ("8x8x8:XY", "must be N or T"),
            ("random:1:10001", "from 1 to 10000"),
            ("random:1:10000 8x8x8", "at most 10000 shapes"),
            ("random:-1:5", "SEED is"),
            ("absent.csv", "cannot read absent.csv: No such file"),
            (".", "cannot be read"),
            ("/dev/zero", "at most 1 MiB"),
            ("bad.csv", 'bad.csv: line 3: n is "x"'),
            ("good.csv --csv ./good.csv", "would overwrite"),
            ("good.csv --csv no/file", "cannot write no/file"),
            ("good.csv --group big", '--group is "big"'),
            ("8x8x8 --fast", "unknown option '--fast'"),
            ("8x8x8 --csv", "--csv needs a value"),
            ("8x8x8 --mode fp64", "one of fp32, strict, tf32, f16, bf16"),
            ("8x8x8 --data real", "one of normal, uniform"),
            ("8x8x8 --data normal:3", "a name alone, mixed:SEED"),
            ("8x8x8 --data mixed:x", 'SEED is "x"'),
            ("8x8x8 --data mixed:1:0", 'COUNT is "0"'),
            ("8x8x8 4x4x4 --data mixed:1:5001", "at most 10000 shapes"),
            ("8x8x8 --rounds 1001", "from 1 to 1000"),
            ("8x8x8 --kernel turbo*", '--kernel is "turbo*"'),
            ("8x8x8 --kernel simt", "needs a GPU"),
            ("8x8x8 --memory device", "needs a GPU"),
            ("8x8x8 --peer cublas", "needs a GPU"),
        ]:
            result = self.bench(*words.split())
            self.assertEqual((result.returncode, result.stdout), (2, ""), words)
            self.assertIn(message, result.stderr)

    def test_a_terminal_is_told_what_is_being_measured(self):
        ours, theirs = pty.openpty()
        with open(ours, "rb", buffering=0) as terminal, open(theirs, "wb") as stderr:
            self.bench("8x8x8", stderr=stderr, check=True)
            stderr.write(b"\n")
            stderr.flush()
            self.assertIn(b"1/1 measuring 8x8x8:NN fp32", terminal.readline())

    def test_help_and_version(self):
        self.assertIn("usage: fastgemm bench SHAPES", self.bench("--help", check=True).stdout)
        self.assertRegex(self.bench("--version", check=True).stdout, r"^fastgemm [\d.]+\n$")


class Gpu(Case):
    def test_typed_shapes_are_measured_in_both_memories(self):
        rows = self.rows(*ODD_SHAPES, "2048x2048x2048")
        expected = {"device", "host BLAS"}
        if "cuBLAS could not be loaded" not in self.result.stdout:
            expected = {"device cuBLAS", "host cuBLAS", "host BLAS"}
        self.assertEqual({text.strip() for text in columns(rows, "memory", "peer")}, expected)
        for row in rows:
            self.assertLess(float(row["peer_error"] or 0), 0.01, row)

    def test_the_check_needs_no_cublas(self):
        rows = self.rows(*ODD_SHAPES, "1000x900x800", "--peer=none", variables={"LD_DEBUG": "libs"})
        self.assertNotIn("libcublas.so", self.result.stderr)
        self.assertEqual(set(columns(rows, "memory", "mode")), {f"device {mode}" for mode in MODES})
        self.assertTrue(all(float(row["error"]) > 0 for row in rows))

    def test_the_gpu_makes_the_data_that_the_cpu_does(self):
        # The error of rounding a result to bfloat16 is a fingerprint of the data.
        data = "logit_gradient,settled_classifier,random_walk,attention_weights,gaussian_kernel"
        words = ["40x30x50:2", "--mode=bf16", "--peer=none", "--device=cpu", "--data", data]
        errors = [float(row["error"]) for row in self.rows(*words, "--memory=device,host")]
        for on_gpu, on_cpu in zip(errors[:5], errors[5:], strict=True):
            self.assertAlmostEqual(on_gpu / on_cpu, 1, places=2)

    def test_the_check_can_fail(self):
        # TF32 rounds the largest float to Inf.
        self.rows("256x256x256", "--mode=tf32", "--kernel=all", "--data=special", status=1)
        self.assertIn("WRONG", self.result.stdout)

    def test_host_memory_can_be_sent_to_the_gpu(self):
        rows = self.rows(*ODD_SHAPES, "--memory=host", "--device=gpu", "--peer=blas")
        self.assertNotIn("host", columns(rows, "kernel"))

    def test_a_sweep_stays_on_the_gpu(self):
        rows = self.rows("128x128x4096", "--mode=strict", "--kernel=simt*", "--split-k=sweep")
        self.assertEqual(set(columns(rows, "memory")), {"device"})
        self.assertEqual(columns(rows, "asked"), columns(rows, "kernel"))
        self.assertGreater(len(set(columns(rows, "split_k"))), 1)

    def test_a_shape_too_large_for_the_gpu_is_skipped(self):
        rows = self.rows("1000000x1000000x1", "4x4x4", "--memory=device", "--mode=f16", status=1)
        self.assertEqual(columns(rows, "m"), ["4"])
        self.assertIn("skipping 1000000x1000000x1", self.result.stderr)


if __name__ == "__main__":
    if sys.argv[3] == "gpu":
        skip_without_gpu(FASTGEMM.parent / "libfastgemm.so")
    run_cases(sys.argv[3].title())
