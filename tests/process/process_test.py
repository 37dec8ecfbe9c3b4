"""A program that works without fastgemm works with it: process_test.py LIBRARY FOLDER CLASS..."""

import os
import resource
import subprocess
import sys
import sysconfig
import unittest
from pathlib import Path

from preloading import count_calls, run_cases, skip_without_gpu

LIBRARY, FOLDER = (Path(path).resolve() for path in sys.argv[1:3])
OPENBLAS = "libopenblas.so.0"
NETLIB = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/blas/libblas.so.3"
CORES = len(os.sched_getaffinity(0))


def run(program, *words, preload="", timeout=30, preexec_fn=None, **variables):
    inherited = ("FASTGEMM_", "OMP_", "MKL_", "SLURM_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(inherited)}
    # The program's own BLAS starts no threads, which would take signals and cores.
    defaults = {"LD_PRELOAD": f"{LIBRARY} {preload}", "OPENBLAS_NUM_THREADS": "1"}
    environment = kept | defaults | {name: str(value) for name, value in variables.items()}
    result = subprocess.run(
        [FOLDER / program, *map(str, words)],
        env={name: value for name, value in environment.items() if value != "None"},
        capture_output=True,
        text=True,
        timeout=timeout,
        preexec_fn=preexec_fn,
    )
    assert result.returncode == 0, (result.returncode, result.stdout, result.stderr[-2000:])
    return result


def library(name):
    return FOLDER / f"lib{name}.so"


def threads_with(**variables):
    info = run("host-cases", "print_info", **({"OPENBLAS_NUM_THREADS": None} | variables)).stdout
    return int(info.partition("FASTGEMM_THREADS=")[2].split()[0])


class Cpu(unittest.TestCase):
    def test_host_pointers_may_lie_anywhere(self):
        run("host-cases", "misaligned", preload=OPENBLAS)
        run("host-cases", "misaligned", FASTGEMM_HOST_BLAS="libblas.so.3", FASTGEMM_COMPARE=1)

    def test_the_programs_blas_decides_what_is_valid(self):
        run("host-cases", "empty_matrix", preload=OPENBLAS)

    def test_a_stub_is_not_taken_for_a_blas(self):
        run("plugin-cases", "stub_blas", library("stub_blas"))

    def test_a_plugin_does_not_inherit_the_blas_of_one_that_was_unloaded(self):
        plugins = [library("plugin_64"), library("plugin_32")]
        run("plugin-cases", "plugins_in_turn", *plugins)
        run("plugin-cases", "plugins_in_turn", *reversed(plugins))

    def test_a_name_without_an_underscore_is_served(self):
        log = run("plugin-cases", "one_plugin", library("plugin_bare"), FASTGEMM_LOG=1).stderr
        self.assertEqual(count_calls(log), {("sgemm", "host"): 1})

    def test_but_not_if_it_is_the_programs_own_function(self):
        run("plugin-cases", "one_plugin", library("own_sgemm"))

    def test_no_cpp_runtime_is_brought_in(self):
        run("plugin-cases", "no_cpp_runtime")

    def test_threads_keep_their_small_stacks(self):
        run("host-cases", "small_stacks")

    def test_a_call_needs_little_stack(self):
        run("host-cases", "call_on_small_stack", FASTGEMM_DEVICE="gpu", FASTGEMM_LOG=1)

    def test_a_cancelled_thread_ends_its_call_first(self):
        run("host-cases", "cancelled", FASTGEMM_LOG=1)

    def test_2000_forks_during_first_calls(self):
        # The program's own BLAS gets these calls as they came. OpenBLAS hangs such a child even
        # without fastgemm, so it is one that takes no locks.
        run("host-cases", "forks", 500, 4, 60, 2, preload=NETLIB, timeout=200)

    def test_and_while_the_first_call_loads_a_blas(self):
        run("host-cases", "forks", 100, 4, 1500, 2, timeout=200)

    def test_a_child_does_not_wait_for_the_threads_of_a_blas_that_was_being_loaded(self):
        run("host-cases", "forks", 30, 4, 1500, 200, OPENBLAS_NUM_THREADS=2, timeout=200)

    def test_forks_beside_calls_into_a_blas_that_we_loaded(self):
        for named in ({}, {"FASTGEMM_HOST_BLAS": OPENBLAS}):
            for size, threads in ((2, 1), (200, 2)):
                variables = named | {"OPENBLAS_NUM_THREADS": threads}
                run("host-cases", "forks_beside_calls", 50, size, timeout=100, **variables)

    def test_calls_from_the_programs_fork_handlers(self):
        run("host-cases", "calls_from_fork_handlers", OPENBLAS_NUM_THREADS=2)

    def test_a_fork_handler_may_take_a_lock_that_the_program_holds_around_its_calls(self):
        run("host-cases", "forks_beside_locked_calls", 30, 200, OPENBLAS_NUM_THREADS=2)

    def test_a_fork_waits_for_a_call_of_any_length(self):
        slow = library("slow_blas")
        run("host-cases", "fork_beside_a_long_call", timeout=60, FASTGEMM_HOST_BLAS=slow)

    def test_the_cores_are_the_processs_when_openmp_binds_its_threads(self):
        bound = {"preload": "libgomp.so.1", "OMP_PROC_BIND": "true"}
        self.assertEqual(threads_with(**bound), min(CORES, 16))

    def test_a_limit_on_the_blass_threads_holds_for_ours(self):
        self.assertEqual(threads_with(OMP_NUM_THREADS=1), 1)
        self.assertEqual(threads_with(OMP_NUM_THREADS=1, FASTGEMM_THREADS=3), 3)

    def test_slurms_tasks_share_the_cores(self):
        self.assertEqual(threads_with(SLURM_LOCALID=0, SLURM_STEP_TASKS_PER_NODE=CORES), 1)
        self.assertEqual(threads_with(SLURM_LOCALID=0, SLURM_NTASKS_PER_NODE=64), min(CORES, 16))
        self.assertEqual(threads_with(SLURM_LOCALID=0, SLURM_CPUS_ON_NODE=1), 1)


class Gpu(unittest.TestCase):
    def on_gpu(self, *words, **options):
        return run("host-cases", *words, FASTGEMM_DEVICE="gpu", **options)

    def test_host_pointers_may_lie_anywhere(self):
        log = self.on_gpu("misaligned", FASTGEMM_LOG=1).stderr
        self.assertNotIn("kernel=host", log)

    def test_directed_rounding_keeps_a_call_on_the_cpu(self):
        self.on_gpu("rounding_upwards")

    def test_a_call_needs_little_stack(self):
        self.assertEqual(self.on_gpu("call_on_small_stack").stderr, "")

    def test_a_cancelled_thread_starts_the_gpu_first(self):
        self.assertEqual(self.on_gpu("cancelled").stderr, "")

    def test_threads_that_we_cause_take_no_signal(self):
        self.on_gpu("signal_awaited", FASTGEMM_THREADS=4)

    def test_the_program_keeps_its_address_space(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_AS, (16 << 30, 16 << 30))

        self.assertIn("ulimit -v", self.on_gpu("address_space", preexec_fn=limit).stderr)

    def test_forks_during_the_gpus_start(self):
        self.on_gpu("forks", 8, 16, 3000, 2, timeout=250)

    def test_copying_threads_spread_when_openmp_binds_the_caller(self):
        bound = {"preload": "libgomp.so.1", "OMP_PROC_BIND": "true", "OPENBLAS_NUM_THREADS": None}
        counts = self.on_gpu("count_copying_threads", **bound).stdout.split()
        self.assertGreaterEqual(min(map(int, counts)), min(CORES, 8) - 1)

    def test_one_thread_if_the_user_asks_for_one(self):
        limits = {"OMP_NUM_THREADS": 1, "OPENBLAS_NUM_THREADS": None}
        self.assertEqual(self.on_gpu("count_copying_threads", **limits).stdout, "0 0\n")

    def test_a_thread_with_no_context_waits_for_the_default_stream(self):
        run("cuda-cases", "new_thread_waits")

    def test_a_host_call_spoils_no_other_threads_capture(self):
        run("cuda-cases", "call_beside_capture")

    def test_operands_that_a_graph_allocates(self):
        run("cuda-cases", "operands_of_a_graph")

    def test_threads_exit_with_work_on_their_own_streams(self):
        run("cuda-cases", "threads_exit_with_work_queued", timeout=20)

    def test_a_first_call_from_a_callback_does_not_turn_the_gpu_off(self):
        run("cuda-cases", "first_call_from_callback")

    def test_a_graph_with_the_callers_workspace_can_be_cloned_and_nested(self):
        run("cuda-cases", "graph_with_own_workspace")

    def test_addresses_that_change_sides(self):
        run("cuda-cases", "host_addresses_become_the_gpus")

    def on_limited_gpu(self, lack):
        variables = {"preload": library("limited_gpu"), "LIMITED_GPU": lack, "FASTGEMM_LOG": 1}
        return run("cuda-cases", "device_and_host_calls", **variables).stderr

    def test_a_gpu_without_memory_pools(self):
        self.assertNotIn("workspace=", self.on_limited_gpu("pools").splitlines()[0])

    def test_a_partition_too_small_for_large_clusters(self):
        self.on_limited_gpu("clusters")


class GpuSpeed(unittest.TestCase):
    def test_a_large_host_call_does_not_slow_later_device_calls(self):
        case = "device_calls_after_large_host_call"
        print(run("cuda-cases", case, OPENBLAS_NUM_THREADS=None).stdout)

    def test_a_cap_on_memory_costs_a_long_k_little(self):
        free, capped = (
            float(run("cuda-cases", "long_k", OPENBLAS_NUM_THREADS=None, **cap).stdout)
            for cap in ({}, {"FASTGEMM_DEVICE_MEMORY": "256M"})
        )
        print(f"{free:.3f} s with no cap, and {capped:.3f} s within 256 MiB")
        self.assertLess(capped, 2 * free)


if __name__ == "__main__":
    if sys.argv[3].startswith("Gpu"):
        skip_without_gpu(LIBRARY)
    run_cases(*sys.argv[3:])
