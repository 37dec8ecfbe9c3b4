"""JAX, a program in Julia's style, and the summaries of programs that gain little. On a GPU."""

import os
import re
import subprocess
import sys
import textwrap
import unittest

from fastgemm._library import installed
from preloading import count_calls, run_cases

UNDER_COMMAND = [installed("bin", "fastgemm"), "run", "--"]

# Whole numbers, so that every result is exact.
JAX = """
import jax, jax.numpy as jnp, numpy as np
jax.config.update("jax_default_matmul_precision", "highest")
def integers(*shape, dtype="f"):
    parts = np.random.default_rng(shape).integers(-2, 3, (2, *shape))
    return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)
def check(result, expected):
    np.testing.assert_array_equal(np.asarray(result), expected, strict=True)
def phase(name):
    __import__("os").write(2, f"phase {name}\\n".encode())
a, b = integers(2048, 4096), integers(4096, 2048)
ab = np.einsum("ik,kj", a, b, optimize=True)
"""


def run(code, launcher=(), **variables):
    """Returns what the program printed, and its log."""
    environment = os.environ | {"FASTGEMM_DEVICE": "cpu"} | variables  # NumPy is the reference
    command = [*launcher, sys.executable, "-c", code]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr[-3000:]
    return result.stdout, result.stderr


def served_in_phases(log):
    """Of the phases that the program announced, those in which fastgemm served cuBLAS calls."""
    parts = re.split(r"^phase (\S+)\n", log, flags=re.M)
    return [
        name
        for name, text in zip(parts[1::2], parts[2::2], strict=True)
        if any(name.startswith("cublas") and by != "cublas" for name, by in count_calls(text))
    ]


class Jax(unittest.TestCase):
    # XLA's autotuner otherwise tries Triton's kernels too, which takes ten seconds a product.
    ONLY_CUBLAS = "--xla_gpu_enable_triton_gemm=false"

    def variables(self, flags=ONLY_CUBLAS):
        return {"FASTGEMM_LOG": "1", "XLA_FLAGS": flags}

    def served(self, code, launcher=(), flags=ONLY_CUBLAS):
        log = run(JAX + textwrap.dedent(code), launcher, **self.variables(flags))[1]
        return served_in_phases(log)

    def test_its_transforms_and_types(self):
        code = """
            phase("jit")
            check(jax.jit(lambda a, b: a @ b)(a, b), ab)
            phase("grad")
            signs = ab.clip(-1, 1)
            check(jax.jit(jax.grad(lambda a, b, s: (a @ b * s).sum()))(a, b, signs), signs @ b.T)
            phase("vmap")
            stack = integers(3, 2048, 2048)
            check(jax.jit(jax.vmap(jnp.matmul))(stack, stack), stack @ stack)
            phase("scan")
            step = lambda x, w: ((x @ w).clip(-2, 2), None)
            expected = stack[0]
            for w in stack:
                expected = step(expected, w)[0]
            check(jax.jit(lambda x, ws: jax.lax.scan(step, x, ws)[0])(stack[0], stack), expected)
            phase("others")
            z = integers(1536, 1536, dtype="F")
            check(jnp.asarray(z) @ z, z @ z)
            jax.config.update("jax_enable_x64", True)
            check(jnp.asarray(a, "d") @ b.astype("d"), ab.astype("d"))
            phase("x64")
            check(jnp.asarray(a) @ b, ab)
        """
        served = set(self.served(code, UNDER_COMMAND)) - {"others"}
        self.assertEqual(served, {"jit", "grad", "vmap", "scan", "x64"})

    def test_command_buffers_replay_with_new_data(self):
        code = """
            phase("graph")
            chain = jax.jit(lambda a, b: ((a @ b).clip(-2, 2) @ a).clip(-2, 2) @ b)
            for sign in (1, -1, 2, 1):
                x = sign * a
                check(chain(x, b), ((sign * ab).clip(-2, 2) @ x).clip(-2, 2) @ b)
            print(fastgemm.summary())
        """
        flags = "--xla_gpu_enable_command_buffer=FUSION,CUBLAS,CUBLASLT"
        flags += " --xla_gpu_graph_min_graph_size=1"
        script = "import fastgemm; fastgemm.enable(log=True)" + JAX + textwrap.dedent(code)
        output, log = run(script, XLA_FLAGS=f"{self.ONLY_CUBLAS} {flags}")
        self.assertEqual(served_in_phases(log), ["graph"])
        self.assertIn("captured in CUDA graphs", output)

    def test_command_buffers_are_updated_as_their_buffers_move(self):
        """XLA traces a call anew for each address, and keeps the older graphs."""
        code = """
            jax.config.update("jax_enable_x64", True)
            @jax.jit
            def layers(x):
                for _ in range(4):
                    x = (x @ (x + 1)) % 5  # from 1 to 2, and back
                return x
            for dtype in "fd":
                phase(dtype)
                inputs = [jnp.full((4096, 4096), 1 + i % 2, dtype) for i in range(8)]
                for x, result in zip(inputs, [layers(x) for x in inputs]):
                    assert (result == x).all()
        """
        log = run(JAX + textwrap.dedent(code), UNDER_COMMAND, **self.variables())[1]
        self.assertIn("kernel=wgmma_f16x3_128x128x64_direct", log)  # in XLA's workspace
        self.assertIn("too little workspace in a graph", log)  # which cannot hold residues

    def test_enable_after_the_import_with_the_autotuner_and_disable(self):
        code = """
            import fastgemm
            fastgemm.enable()
            multiply = jax.jit(jnp.matmul)
            switches = {"on": int, "off": fastgemm.disable, "again": fastgemm.enable}
            for name, switch in switches.items():
                switch()
                phase(name)
                check(multiply(a, b), ab)
        """
        self.assertEqual(
            self.served(code, flags="--xla_gpu_enable_command_buffer="), ["on", "again"]
        )

    def test_enable_after_its_first_product(self):
        code = """
            import fastgemm
            check(jnp.asarray(b) @ a, b @ a)
            fastgemm.enable()
            phase("late")
            check(jnp.asarray(a) @ b, ab)
        """
        self.assertEqual(self.served(code), ["late"])


class InJuliasStyle(unittest.TestCase):
    def test_cublas_by_its_full_path_with_scalars_on_the_gpu(self):
        code = """if True:
            import ctypes, os, cupy
            from ctypes import c_int64, c_void_p
            cupy.cuda.device.get_cublas_handle()
            path = next(w for w in open("/proc/self/maps").read().split() if "/libcublas.so" in w)
            cublas, handle, n = ctypes.CDLL(path), c_void_p(), 2048
            assert cublas.cublasCreate_v2(ctypes.byref(handle)) == 0
            assert cublas.cublasSetPointerMode_v2(handle, 1) == 0
            scalars = cupy.array([2, 3], "f")
            alpha, beta = c_void_p(scalars.data.ptr), c_void_p(scalars.data.ptr + 4)
            for name, size in [("cublasSgemm_v2", n), ("cublasSgemm_v2_64", c_int64(n))]:
                os.write(2, f"phase {name}\\n".encode())
                arrays = cupy.ones((n, n), "f"), cupy.ones((n, n), "f")
                a, c = (c_void_p(each.data.ptr) for each in arrays)
                matrices = a, size, a, size, beta, c, size
                status = cublas[name](handle, 0, 0, size, size, size, alpha, *matrices)
                assert status == 0 and (arrays[1] == 2 * n + 3).all()
            assert cublas.cublasDestroy_v2(handle) == 0
        """
        log = run(code, UNDER_COMMAND, FASTGEMM_LOG="1")[1]
        self.assertEqual(served_in_phases(log), ["cublasSgemm_v2", "cublasSgemm_v2_64"])


class Summary(unittest.TestCase):
    def summary(self, code):
        launcher = [*UNDER_COMMAND[:2], "--summary", "--"]
        output, text = run("import torch\n" + textwrap.dedent(code), launcher)
        print(output + text)
        return output, re.sub(r"\s+", " ", text)

    def training(self, model, shape):
        return self.summary(f"""
            from torch.nn import *
            torch.backends.cuda.matmul.allow_tf32 = True
            model, x = Sequential({model}).cuda(), torch.randn({shape}, device="cuda")
            for _ in range(30):
                model(x).square().mean().backward()
            torch.cuda.synchronize()
        """)[1]

    def test_of_training_in_tf32(self):
        text = self.training("Linear(2048, 2048), ReLU(), Linear(2048, 2048)", (4096, 2048))
        self.assertRegex(text, r"tf32 cublas\w+ cuBLAS: no clear gain \d+ \d+\.\d+ \d+\.\d+ ")
        self.assertIn("100% went to TF32 products. The program allows TF32", text)

    def test_of_a_convolutional_network(self):
        layers = (
            "Conv2d(3, 64, 3), Conv2d(64, 64, 3), AdaptiveAvgPool2d(1), Flatten(), Linear(64, 9)"
        )
        text = self.training(layers, (64, 3, 96, 96))
        self.assertRegex(text, r"- (8\d|9\d|100)% went to cuDNN, which runs convolutions")

    def test_its_times_are_the_gpus_and_it_never_waits(self):
        output, text = self.summary("""
            a = torch.randn(4096, 4096, device="cuda")
            events = [torch.cuda.Event(enable_timing=True) for _ in range(2)]
            for x in (a, a.bfloat16()):
                x @ x
                torch.cuda.synchronize()
                torch.cuda._sleep(10**9)
                events[0].record()
                for _ in range(60):
                    x @ x
                assert not events[0].query()
                events[1].record()
                torch.cuda.synchronize()
                print(events[0].elapsed_time(events[1]) * 61 / 60)
        """)
        for row, expected in zip(
            ["f32 \\w+ served", "bf16 \\w+ cuBLAS: no clear gain"], output.split(), strict=True
        ):
            gflop, ms = re.search(row + r" 61 (\S+) (\S+)", text).groups()
            self.assertAlmostEqual(float(gflop), 61 * 2 * 4096**3 / 1e9, places=2)
            self.assertAlmostEqual(float(ms) / float(expected), 1, delta=0.15)

    def test_it_spoils_no_capture(self):
        text = self.summary("""
            import threading
            a, side = torch.ones(1024, 1024, device="cuda"), torch.cuda.Stream()
            out = [torch.empty_like(a) for _ in range(2)]
            ready, go = threading.Event(), threading.Event()
            def beside():
                with torch.cuda.stream(side):
                    torch.mm(a, a, out=out[1]), ready.set(), go.wait()
                    for _ in range(5):
                        torch.mm(a, a, out=out[1])
            thread = threading.Thread(target=beside)
            torch.mm(a, a, out=out[0]), thread.start(), ready.wait()
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                torch.mm(a, a, out=out[0])
                go.set(), thread.join()
            out[0].zero_(), graph.replay(), torch.cuda.synchronize()
            assert all((each == 1024).all() for each in out)
        """)[1]
        self.assertIn("however often those ran: 1.", text)


if __name__ == "__main__":
    run_cases(*sys.argv[1:])
