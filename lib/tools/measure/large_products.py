"""Times square sgemm on ordinary memory: fastgemm, NumPy's OpenBLAS, cuBLAS with copies, NVBLAS."""

import argparse
import ctypes
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from ctypes import byref, c_float, c_int, c_size_t, c_void_p
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from table import head, print_row

Matrix: TypeAlias = NDArray[np.float32]
Multiply = Callable[[Matrix, Matrix, Matrix], object]
ONE, ZERO = byref(c_float(1)), byref(c_float(0))


def address(matrix: Matrix) -> c_void_p:
    return c_void_p(matrix.ctypes.data)


def fortran_sgemm(library: str) -> Multiply:
    sgemm = ctypes.CDLL(library).sgemm_

    def multiply(a: Matrix, b: Matrix, c: Matrix) -> None:
        n = byref(c_int(len(a)))
        sgemm(b"N", b"N", n, n, n, ONE, address(b), n, address(a), n, ZERO, address(c), n)

    return multiply


def nvblas() -> Multiply:
    with tempfile.NamedTemporaryFile("w") as config:
        config.write("NVBLAS_CPU_BLAS_LIB libopenblas.so.0\nNVBLAS_GPU_LIST 0\n")
        config.write("NVBLAS_AUTOPIN_MEM_ENABLED\n")
        config.flush()
        os.environ["NVBLAS_CONFIG_FILE"] = config.name
        multiply = fortran_sgemm("libnvblas.so")
        multiply(*(np.ones((8, 8), np.float32) for _ in range(3)))  # while the file exists
    return multiply


def cublas_with_copies(largest: int) -> Multiply:
    runtime, cublas = ctypes.CDLL("libcudart.so"), ctypes.CDLL("libcublas.so")
    handle, on_a, on_b, on_c = (c_void_p() for _ in range(4))
    cublas.cublasCreate_v2(byref(handle))
    for buffer in (on_a, on_b, on_c):
        runtime.cudaMalloc(byref(buffer), c_size_t(4 * largest**2))

    def multiply(a: Matrix, b: Matrix, c: Matrix) -> None:
        n, size, any_direction = len(a), c_size_t(a.nbytes), 4
        runtime.cudaMemcpy(on_a, address(a), size, any_direction)
        runtime.cudaMemcpy(on_b, address(b), size, any_direction)
        cublas.cublasSgemm_v2(handle, 0, 0, n, n, n, ONE, on_b, n, on_a, n, ZERO, on_c, n)
        runtime.cudaMemcpy(address(c), on_c, size, any_direction)

    return multiply


def milliseconds(multiply: Multiply, a: Matrix, b: Matrix, warm_ups: int, runs: int) -> float:
    """The median of the runs. Checks C x against A (B x)."""
    c = np.zeros_like(a)
    for _ in range(warm_ups):
        multiply(a, b, c)
    c.fill(np.nan)
    time.sleep(0.2)  # OpenBLAS's threads spin for a while after a call
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        multiply(a, b, c)
        times.append(time.perf_counter() - start)
    x = a[0]
    expected = a @ (b @ x)
    if not np.linalg.norm(c @ x - expected) < 1e-5 * np.linalg.norm(expected):
        raise SystemExit("a result is wrong")
    return 1e3 * statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="the path of libfastgemm.so")
    parser.add_argument("--sizes", type=int, nargs="+", default=[4096, 8192])
    parser.add_argument("--alone", action="store_true", help="time only fastgemm")
    arguments = parser.parse_args()
    ours = fortran_sgemm(arguments.library)
    peers: dict[str, tuple[Multiply, int, int]] = {}
    if not arguments.alone:
        peers["cuBLAS with copies"] = (cublas_with_copies(max(arguments.sizes)), 1, 3)
        peers["NVBLAS"] = (nvblas(), 1, 3)
        peers["OpenBLAS"] = (np.matmul, 0, 3)
    print(head("sgemm, ms", "fastgemm", *peers))
    for size in arguments.sizes:
        a = np.random.default_rng(1).random((size, size), np.float32)
        a -= 0.5
        b = a[::-1].copy()
        if peers:
            np.matmul(a[:2048], b[:, :2048])  # warms OpenBLAS up
        times = [milliseconds(ours, a, b, 8, 9)]  # the first few stay on the CPU
        times += [milliseconds(multiply, a, b, *runs) for multiply, *runs in peers.values()]
        print_row(size, *(f"{each:.1f}" for each in times))


if __name__ == "__main__":
    main()
