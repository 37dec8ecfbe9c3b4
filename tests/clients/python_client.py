"""Programs on NumPy, SciPy, scikit-learn and PyTorch, each of which checks its own results."""

import ctypes
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

np.seterr(all="raise")


TYPES = {"s": np.float32, "d": np.float64, "c": np.complex64, "z": np.complex128}


def integers(*shape, dtype=np.float32):
    real, imaginary = np.random.default_rng(sum(shape)).integers(-8, 9, (2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def check(result, a, b):
    assert np.array_equal(result, np.einsum("...ik,...kj->...ij", a, b))  # which calls no BLAS


def numpy_products():
    for dtype in TYPES.values():
        a, b = integers(300, 200, dtype=dtype), integers(200, 250, dtype=dtype)
        check(a @ b, a, b)
        check(b.T @ a[:99].T, b.T, a[:99].T)
        check(a @ a.T, a, a.T)
        check(a.conj().T @ a, a.conj().T, a)
    a, b = integers(300, 200), integers(200, 250)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda rows: check(a[:rows] @ b, a[:rows], b), range(2, 34)))


def scipy_blas():
    from scipy.linalg import blas

    for letter, dtype in TYPES.items():
        a, b = integers(300, 200, dtype=dtype), integers(250, 200, dtype=dtype)
        alpha = 2 - 1j if letter in "cz" else 2
        check(getattr(blas, f"{letter}gemm")(alpha, a, b, trans_b=2), alpha * a, b.conj().T)
        upper = getattr(blas, f"{letter}syrk")(1, a)
        check(upper + np.triu(upper, 1).T, a, a.T)


def long_first_product():
    """It outlasts the GPU's start."""
    a = integers(7000, 7000, dtype=np.float64)
    product = a @ a
    check(product[::700], a[::700], a)


def kmeans():
    from sklearn.cluster import KMeans

    centres = 100 * np.eye(8, 32, dtype=np.float32)
    labels = np.arange(4000) % 8
    points = centres[labels] + integers(4000, 32)
    assert np.array_equal(KMeans(8, init=points[:8], n_init=1).fit(points).labels_, labels)


def pytorch():
    import torch

    a, b = integers(6, 100, 200), integers(6, 200, 150)
    check((torch.from_numpy(a[0]) @ torch.from_numpy(b[0])).numpy(), a[0], b[0])
    check(torch.bmm(torch.from_numpy(a), torch.from_numpy(b)).numpy(), a, b)
    x, y = integers(3000, 8, 16), integers(3000, 16, 8)
    check(torch.bmm(torch.from_numpy(x), torch.from_numpy(y)).numpy(), x, y)

    # PyTorch calls these only on some processors. Its oneMKL is what stands behind them.
    for name, dtype in [("f16f16f32", torch.float16), ("bf16bf16f32", torch.bfloat16)]:
        x, y = torch.from_numpy(a[0]).to(dtype), torch.from_numpy(b[0]).to(dtype)
        z = torch.empty(100, 150)
        at_x, at_y, at_z = (ctypes.c_void_p(tensor.data_ptr()) for tensor in (x, y, z))
        one, zero = ctypes.c_float(1), ctypes.c_float(0)
        gemm = ctypes.CDLL(None)[f"cblas_gemm_{name}"]
        gemm(101, 111, 111, 100, 150, 200, one, at_x, 200, at_y, 150, zero, at_z, 150)
        check(z.numpy(), a[0], b[0])


if __name__ == "__main__":
    globals()[sys.argv[1]]()
