"""What the package promises, wherever it is installed: cases.py CASE..."""

import contextlib
import ctypes
import random
import re
import subprocess
import sys
import tempfile
import textwrap
import unittest
import unittest.mock

import fastgemm
import numpy as np
from preloading import count_calls, run_cases

PRODUCTS = """
def numpy_product():
    import numpy as np
    a = np.ones((40, 40))
    assert (a @ a.copy() == 40).all()

def scipy_product():
    from scipy.linalg import blas
    assert blas.sgemm(1, [[2]], [[3]]) == 6
"""


def run(code, launcher=()):
    """In a fresh process. Returns its output, and the routines that were logged."""
    command = [*launcher, sys.executable, "-c", PRODUCTS + textwrap.dedent(code)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=150, check=False)
    assert result.returncode == 0, result.stderr[-3000:]
    calls = count_calls(result.stderr)
    return result.stdout, sorted(routine for routine, _ in calls.elements())


class Import(unittest.TestCase):
    def test_it_is_quick_and_starts_nothing(self):
        code = """
            import sys, time
            sys.dont_write_bytecode, sys.pycache_prefix = False, {cache!r}
            start = time.process_time()
            import fastgemm
            print(time.process_time() - start, "numpy" in sys.modules)
            print(open("/proc/self/status").read(), open("/proc/self/maps").read())
        """
        with tempfile.TemporaryDirectory() as cache:
            run(code.format(cache=cache))  # which leaves the bytecode, as pip does
            outputs = [run(code.format(cache=cache))[0] for _ in range(5)]
        output = min(outputs, key=lambda text: float(text.split()[0]))
        self.assertLess(float(output.split()[0]), 0.05)
        self.assertEqual(output.split()[1], "False")
        self.assertIn("Threads:\t1\n", output)
        self.assertNotRegex(output, "libcuda|libfastgemm")

    def test_the_module_is_the_command(self):
        command = [sys.executable, "-m", "fastgemm", "--version"]
        self.assertEqual(
            subprocess.check_output(command, text=True), f"fastgemm {fastgemm.__version__}\n"
        )
        self.assertIn("host BLAS", fastgemm.info())


class Enable(unittest.TestCase):
    BOTH = ["scipy_cblas_dgemm64_", "scipy_sgemm_"]

    def test_before_and_after_the_imports(self):
        for first in ("", "numpy_product(); scipy_product()", "import numpy"):
            output, routines = run(f"""
                import fastgemm
                {first}
                fastgemm.enable()
                enabled = fastgemm.enable(log=True)
                numpy_product(); scipy_product()
                print(enabled, fastgemm.last_kernel(), fastgemm.summary())
                fastgemm.disable(); fastgemm.disable()
                numpy_product(); scipy_product()
            """)
            self.assertEqual(routines, self.BOTH, first)
            self.assertRegex(output, "attached to .*_multiarray_umath.* host ")
            self.assertRegex(output, "scipy_sgemm_ +CPU: too small +1 ")

    def test_disable_restores_the_slots_and_their_protection(self):
        output, routines = run("""
            import os, fastgemm
            os.environ["FASTGEMM_LOG"] = "1"
            def maps():
                lines = open("/proc/self/maps")
                return [line for line in lines if "scipy" in line or "numpy" in line]
            numpy_product(); scipy_product()
            before = maps()
            with fastgemm.enable():
                pass
            numpy_product()
            print(maps() == before)
        """)
        self.assertEqual((output, routines), ("True\n", []))

    def test_context_managers_nest(self):
        routines = run("""
            import fastgemm
            with fastgemm.enable(log=True):
                with fastgemm.enable(log=False):
                    numpy_product()
                with fastgemm.disable():
                    numpy_product()
                numpy_product()
            numpy_product()
        """)[1]
        self.assertEqual(routines, self.BOTH[:1])

    def test_under_the_command_a_with_returns_to_being_on(self):
        launcher = [sys.executable, "-m", "fastgemm", "run", "--log", "--"]
        for block, served in [
            ("with fastgemm.disable(): pass", True),
            ("with fastgemm.enable(routines='sgemm', log=False): pass", True),
            ("with fastgemm.disable(), fastgemm.enable(), fastgemm.disable(): pass", True),
            ("fastgemm.disable()\nwith fastgemm.disable(): pass", False),
            ("fastgemm.disable()\nwith fastgemm.enable(): pass", False),
        ]:
            code = f"import fastgemm\n{block}\nprint(fastgemm.info())"
            self.assertEqual("ROUTINES=all\n" in run(code, launcher)[0], served, block)

    def test_settings_are_checked_and_take_effect(self):
        with self.assertRaisesRegex(ValueError, "math cannot be 'fast'; use fp32"):
            fastgemm.enable(math="fast")
        with self.assertRaisesRegex(TypeError, "'colour' is none of device, "):
            fastgemm.enable(colour=1)
        with fastgemm.enable(device_memory="1M", routines=["dgemm", "ssyrk"], gpu=None):
            self.assertIn("DEVICE_MEMORY=1048576\n", fastgemm.info())
            self.assertIn("ROUTINES=dgemm,ssyrk\n", fastgemm.info())

    def test_switching_while_threads_multiply_and_import(self):
        run("""
            import fastgemm
            from concurrent.futures import ThreadPoolExecutor
            def switch():
                for _ in range(60):
                    fastgemm.enable(); fastgemm.disable()
            def multiply():
                scipy_product()
                while not all(each.done() for each in switching):
                    numpy_product(); scipy_product()
            numpy_product()
            with ThreadPoolExecutor(6) as pool:
                switching = [pool.submit(switch) for _ in range(2)]
                for each in [pool.submit(multiply) for _ in range(4)] + switching:
                    each.result()
        """)


class NumPy(unittest.TestCase):
    """The subclasses run the same cases on their own arrays."""

    TYPES = [np.float16, np.float32, np.float64, np.complex64, np.complex128]
    ON_GPU = False

    def array(self, values):
        return values

    def values(self, array):
        return array

    def reverse(self, array, axis):
        return np.flip(array, axis)

    def random_view(self, rng, shape, dtype):
        """Its axes lie in any order, and some have gaps or run backwards."""
        order = (
            rng.sample(range(len(shape)), len(shape)) if rng.random() < 0.5 else range(len(shape))
        )
        steps = [rng.choice([1, 1, 1, 2]) for _ in shape]
        parts = np.random.default_rng(rng.getrandbits(30)).integers(
            -3, 4, (2, *[shape[i] * steps[i] for i in order])
        )
        values = parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]
        array, order = self.array(np.array(values, dtype)), list(order)
        for axis in range(len(shape)):
            other = order.index(axis)
            array = array.swapaxes(axis, other)
            order[axis], order[other] = axis, order[axis]
        array = array[(*(slice(None, None, step) for step in steps), ...)]
        return (
            self.reverse(array, rng.randrange(len(shape)))
            if shape and rng.random() < 0.15
            else array
        )

    def test_any_shape_strides_and_type(self):
        for seed in range(400):
            rng = random.Random(seed)
            m, n, k = (rng.choice([0, 1, 1, 2, 5, 5, 17, 17, 40, 40]) for _ in range(3))
            batch = [rng.choice([1, 2, 3]) for _ in range(rng.randrange(4))]
            shapes = [
                [rng.choice([1, size, size]) for size in batch[rng.randrange(len(batch) + 1) :]]
                + sides
                if rng.random() < 0.85
                else [k]
                for sides in ([m, k], [k, n])
            ]
            dtype = rng.choice(self.TYPES)
            a, b = (self.random_view(rng, shape, dtype) for shape in shapes)
            expected = np.matmul(self.values(a), self.values(b))
            out = self.random_view(rng, expected.shape, dtype) if seed % 2 else None
            with self.subTest(seed):
                result = fastgemm.matmul(a, b, out=out)
                self.assertTrue(out is None or result is out)
                np.testing.assert_array_equal(self.values(result), expected, strict=True)

    def test_views_are_not_copied_and_out_may_overlap(self):
        values = np.arange(3 * 64 * 64.0).reshape(3, 64, 64) % 5
        a = self.array(values.copy())
        with unittest.mock.patch.object(
            type(fastgemm._frameworks.framework_of(a)), "dense"
        ) as dense:
            fastgemm.matmul(a.swapaxes(1, 2)[:, :60, :50], a[0, :50, :40])
        dense.assert_not_called()
        self.assertEqual(fastgemm.last_kernel() != "host", self.ON_GPU)
        fastgemm.matmul(a, a, out=a)
        np.testing.assert_array_equal(self.values(a), values @ values)

    def test_mistakes_are_named_and_out_stays(self):
        def ones(*shape, dtype=np.float32):
            return self.array(np.ones(shape, dtype))

        out = ones(2, 2)
        for a, b, error, message in [
            (ones(2, 3), ones(4, 2), ValueError, r"\(2, 3\) and \(4, 2\) do not fit"),
            (ones(2, 2, 3), ones(3, 3, 2), ValueError, "broadcast"),
            (ones(), ones(2), ValueError, "scalar"),
            (ones(2, 3), ones(3, 3), ValueError, "out has the shape"),
            (ones(2, 2), ones(2, 2, dtype=np.float64), TypeError, "a holds f32, but b holds f64"),
            (ones(2, 2, dtype=np.int32), ones(2, 2), TypeError, "a must hold float16"),
            ([[1, 2], [3, 4]], ones(2, 2), TypeError, "builtins.list"),
        ]:
            with self.assertRaisesRegex(error, message):
                fastgemm.matmul(a, b, out=out)
        self.assertTrue((self.values(out) == 1).all())

    def test_numpy_arrays_of_unusual_kinds(self):
        a = np.arange(9.0).reshape(3, 3)
        records = np.zeros((3, 3), "u1,f8")
        records["f1"] = a
        frozen = np.broadcast_to(a, (3, 3))
        for unusual in (a.astype(">f8"), records["f1"], frozen):
            np.testing.assert_array_equal(fastgemm.matmul(unusual, unusual), a @ a)
        np.testing.assert_array_equal(fastgemm.matmul(frozen, a.copy(), out=records["f1"]), a @ a)
        with self.assertRaisesRegex(ValueError, "read-only"):
            fastgemm.matmul(a, a, out=frozen)
        with self.assertRaisesRegex(TypeError, "object"):
            fastgemm.matmul(a.astype(object), a)

    def test_numpys_bfloat16(self):
        try:
            from ml_dtypes import bfloat16
        except ImportError:
            self.skipTest("ml_dtypes is missing")
        values = np.arange(60.0).reshape(2, 5, 6) % 5
        a, out = values.astype(bfloat16), np.zeros((2, 5, 5), bfloat16)
        expected = (values @ values.mT).astype(bfloat16)
        np.testing.assert_array_equal(fastgemm.matmul(a, a.mT), expected, strict=True)
        np.testing.assert_array_equal(fastgemm.matmul(a[..., ::-1], a.mT[:, ::-1], out), expected)
        self.assertEqual(fastgemm.matmul(a[0, 0], a[0, 0]), expected[0, 0, 0])
        with self.assertRaisesRegex(TypeError, "b must hold"):
            fastgemm.matmul(a, a.mT.view("u2"))


class AnotherGpu(unittest.TestCase):
    """A stand-in for CuPy on two GPUs, which like PyTorch exports only from the current one."""

    def test_an_array_need_not_be_on_the_current_gpu(self):
        current = [0]

        class Device:
            def __enter__(self):
                current.append(1)

            def __exit__(self, *_):
                current.pop()

        class Array(np.ndarray):
            device = Device()

            def __dlpack__(self, stream, **options):
                if current[-1] != 1:
                    raise BufferError("it is not on the current device")
                return super().__dlpack__(**options)

        def empty(shape, dtype):
            self.assertEqual(current[-1], 1)
            return np.empty(shape, dtype).view(Array)

        cupy = unittest.mock.Mock(ndarray=Array, empty=empty)
        cupy.cuda.get_current_stream().ptr = 0
        frameworks = {("cupy", "ndarray"): fastgemm._frameworks.CuPy()}
        a = np.arange(9.0).reshape(3, 3)
        with (
            unittest.mock.patch.dict(sys.modules, cupy=cupy),
            unittest.mock.patch.object(fastgemm._frameworks, "_FRAMEWORKS", frameworks),
        ):
            result = fastgemm.matmul(a.view(Array)[::-1], a.view(Array))
        self.assertEqual((result.tolist(), current), ((a[::-1] @ a).tolist(), [0]))


class Recorders(unittest.TestCase):
    """Whatever records PyTorch's operations must not miss a product. These need no GPU."""

    def setUp(self):
        self.torch = __import__("torch")
        self.a = self.torch.arange(16.0).reshape(4, 4)

    def square(self, a):
        return fastgemm.matmul(a + 1, a) - 1

    def test_tracers_and_transforms_are_refused(self):
        from torch.autograd import forward_ad
        from torch.fx.experimental.proxy_tensor import make_fx

        torch, a, square = self.torch, self.a, self.square

        def with_tangent():
            with forward_ad.dual_level():
                square(forward_ad.make_dual(a, a))

        class Module(torch.nn.Module):
            def forward(self, x):
                return square(x)

        for index, record in enumerate(
            [
                lambda: torch.jit.trace(lambda x: square(x), a),
                with_tangent,
                lambda: torch.func.jvp(square, (a,), (a,)),
                lambda: torch.func.grad(lambda x: square(x).sum())(a),
                lambda: torch.vmap(square)(a[None]),
                lambda: make_fx(lambda x: square(x))(a),
                lambda: torch.export.export(Module(), (a,), strict=False),
            ]
        ):
            with self.subTest(index), self.assertRaisesRegex(ValueError, r"fastgemm.enable\(\)"):
                record()

    def test_a_compiled_function_calls_it(self):
        compiled = self.torch.compile(self.square, backend="aot_eager")
        for a in (self.a, self.a.T, self.a[:3, :3].double()):
            self.assertTrue(self.torch.equal(compiled(a), (a + 1) @ a - 1))


class NumPyOnTheGpu(NumPy):
    ON_GPU = True

    def setUp(self):
        fastgemm.enable(device="gpu", routines="hgemm")
        self.addCleanup(fastgemm.disable)


class PyTorch(NumPy):
    ON_GPU = True

    def setUp(self):
        self.torch = __import__("torch")

    def array(self, values):
        return self.torch.from_numpy(values).cuda()

    def values(self, array):
        return array.cpu().numpy()

    def reverse(self, array, axis):
        return array

    def test_the_current_stream_orders_it(self):
        torch = self.torch
        a = torch.zeros(256, 256, device="cuda", dtype=torch.bfloat16)
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(10**8)
            a += 1
            self.assertTrue((fastgemm.matmul(a, a) == 256).all())

    def test_the_arrays_gpu_is_made_current(self):
        """One GPU stands in for two: another seems current until PyTorch is told to switch."""
        cuda, a = self.torch.cuda, self.torch.ones(8, 8, device="cuda")
        current = [a.device.index + 1]

        @contextlib.contextmanager
        def switch(device):
            current.append(device.index)
            yield
            current.pop()

        stream = cuda.current_stream()
        stand_ins = {"current_device": lambda: current[-1], "current_stream": lambda *_: stream}
        with unittest.mock.patch.multiple(cuda, device=switch, **stand_ins):
            result = fastgemm.matmul(a, a)
        self.assertTrue((result == 8).all())

    def test_under_the_compiler(self):
        a = self.torch.ones(256, 256, device="cuda")
        compiled = self.torch.compile(lambda x: fastgemm.matmul(x + 1, x) - 1, backend="aot_eager")
        self.assertTrue((compiled(a) == 511).all())

    def test_a_graph_of_it_can_be_cloned(self):
        torch, driver = self.torch, ctypes.CDLL("libcuda.so.1")
        a = torch.ones(4096, 4096, device="cuda")
        graph = torch.cuda.CUDAGraph(keep_graph=True)
        with torch.cuda.graph(graph):
            result = fastgemm.matmul(a, a)
        clone, executable = ctypes.c_void_p(), ctypes.c_void_p()
        original = ctypes.c_void_p(graph.raw_cuda_graph())
        self.assertEqual(driver.cuGraphClone(ctypes.byref(clone), original), 0)
        flags = ctypes.c_uint64(0)
        driver.cuGraphInstantiateWithFlags(ctypes.byref(executable), clone, flags)
        a *= 2
        self.assertEqual(driver.cuGraphLaunch(executable, None), 0)
        self.assertTrue((result == 4 * 4096).all())

    def test_gradients_devices_and_conjugate_views(self):
        torch = self.torch
        a = torch.ones(4, 4, device="cuda", requires_grad=True)
        with self.assertRaisesRegex(ValueError, r"fastgemm.enable\(\)"):
            fastgemm.matmul(a, a)
        with torch.no_grad():
            with self.assertRaisesRegex(ValueError, "a is on cuda:0, but b is on the CPU"):
                fastgemm.matmul(a, a.cpu())
            saved = torch.ones_like(a)
        loss = (a * saved).sum()
        fastgemm.matmul(a.detach(), a.detach(), out=saved)
        with self.assertRaisesRegex(RuntimeError, "inplace"):
            loss.backward()
        z = torch.full((3, 3), 1 + 2j)
        self.assertTrue((fastgemm.matmul(z.mH, z) == 15).all())

    def test_enable_reaches_cublas_and_cusolver_before_and_after_the_import(self):
        for first in ("", "import torch, cupy"):
            output, routines = run(f"""
                import fastgemm
                {first}
                fastgemm.enable(log=True)
                import torch, cupy
                a = torch.randn(4096, 4096, device="cuda")
                b = cupy.from_dlpack(a)
                for multiply in (lambda: torch.nn.functional.linear(a, a, a[0]), lambda: b @ b):
                    multiply()
                    print(fastgemm.last_kernel())
                torch.linalg.solve(a, a[0])
                print(fastgemm.summary())
                fastgemm.disable()
                a[None] @ a.expand(2, -1, -1), cupy.ones((2, 9, 9), "f") @ cupy.ones((2, 9, 9), "f")
            """)
            self.assertFalse({"cublas", "host"} & set(output.split()[:2]), output)
            self.assertIn("cublasSgemm_v2_64", routines)
            self.assertEqual(
                len(routines),
                sum(
                    int(line.split()[-3])
                    for line in output.splitlines()
                    if re.match(r"\w+ +cublas", line) and "not a routine" not in line
                ),
            )


class CuPy(NumPy):
    ON_GPU = True

    def setUp(self):
        self.cupy = __import__("cupy")

    def array(self, values):
        return self.cupy.asarray(values)

    def values(self, array):
        return array.get()

    def reverse(self, array, axis):
        return self.cupy.flip(array, axis)

    def test_the_current_stream_orders_it(self):
        a = self.cupy.zeros((4096, 4096))
        with self.cupy.cuda.Stream(non_blocking=True):
            ones = a @ a + 1
            self.assertTrue((fastgemm.matmul(ones, ones) == 4096).all())


if __name__ == "__main__":
    run_cases(*sys.argv[1:])
