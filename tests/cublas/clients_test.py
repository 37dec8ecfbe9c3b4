"""Runs the programs of clients.py on the GPU: clients_test.py COMMAND CASE..."""

import json
import sys
import tempfile
import unittest
from pathlib import Path

from preloading import count_calls, python_with, run_cases, run_for_log, skip_without_gpu

COMMAND = Path(sys.argv[1]).resolve()


def run(verb, *programs, flags=(), **variables):
    client = [python_with("torch"), Path(__file__).with_name("clients.py"), *programs]
    output, log = run_for_log([COMMAND, verb, *flags, "--", *client], variables)
    print(output.decode())
    return {routine for routine, kernel in count_calls(log) if kernel != "cublas"}


class Programs(unittest.TestCase):
    def test_pytorch_and_cupy(self):
        python_with("cupy")
        programs = "layers calls_that_cublas_keeps solve graphs streams_and_threads cupy_products"
        served = run(
            "run",
            *programs.split(),
            "graphs_with_one_workspace",
            "what_programs_assume",
            "training",
            "compiled",
        )
        self.assertLessEqual(
            {"cublasLtMatmul", "cublasSgemm_v2", "cublasSgemm_v2_64", "cublasGemmEx"}, served
        )

    def test_no_split_k(self):
        run("run", "no_split_k")

    def test_triangular_solves(self):
        self.assertLessEqual({"cublasStrsm_v2", "cublasCtrsm_v2"}, run("run", "triangular_solves"))
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "report.json")
            run("compare", "triangular_solves", flags=["--json", path])
            report = json.loads(path.read_text())
        self.assertTrue(report["within_bounds"])
        self.assertIn("cublasStrsm_v2", {row["routine"] for row in report["rows"]})

    def test_doubles(self):
        served = run("run", "doubles", "doubles_in_a_graph")
        self.assertLessEqual({"cublasDgemm_v2", "cublasZgemm_v2"}, served)

    def test_compare_runs_cublas_too(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "report.json")
            programs = "layers", "doubles", "calls_that_cublas_keeps"
            run("compare", *programs, flags=["--json", path])
            report = json.loads(path.read_text())
        self.assertTrue(report["within_bounds"])
        # The programs check some results by a product on the CPU, which has rows too.
        rows = [row for row in report["rows"] if row["routine"].startswith("cublas")]
        self.assertGreaterEqual(len(rows), 7)
        for row in rows:
            self.assertEqual(row["peer"], "cuBLAS")
            self.assertGreater(row["host_seconds"], 0)
            self.assertLess(row["from_cublas"], 1e-3)
        self.assertIn("no clear gain", {row["reason"] for row in report["passed_on"]})


class FullGpu(unittest.TestCase):
    def test_memory(self):
        self.assertIn("cublasSgemm_v2", run("run", "memory_goes_back", "many_graphs", "full_gpu"))


if __name__ == "__main__":
    skip_without_gpu(COMMAND.parent / "libfastgemm.so")
    run_cases(*sys.argv[2:])
