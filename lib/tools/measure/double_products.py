"""Times PyTorch's float64 and complex128 products with cuBLAS and with fastgemm, in turns.

It needs the fastgemm package. Each row gives the speed over cuBLAS, and both errors in norm, which
are taken over a sample of elements against sums in extended precision.
"""

import argparse
from collections.abc import Callable
from typing import Any

import fastgemm
import numpy as np
import torch
from table import head, milliseconds, print_row
from turns import in_turns

Operands = tuple[Any, Any]


def normal(rows: int, cols: int | None = None, dtype: Any = torch.float64) -> Any:
    return torch.randn(rows, cols or rows, device="cuda", dtype=dtype)


def spectrum(n: int) -> Any:
    return torch.logspace(0, -12, n, device="cuda", dtype=torch.float64)


def gaussian_kernel(n: int, side: float) -> Any:
    points = side * torch.rand(n, 3, device="cuda", dtype=torch.float64)
    return torch.exp(-(torch.cdist(points, points) ** 2))


def lu_update(n: int) -> Operands:
    factors = torch.linalg.lu_factor(normal(2 * n, n))[0]
    return factors[n:], torch.linalg.lu_factor(normal(n, 2 * n))[0][:, n:]


def graded_spectrum(n: int) -> Operands:
    vectors = torch.linalg.qr(normal(n))[0]
    return vectors * spectrum(n), vectors.T.contiguous()


def eigenvectors(n: int) -> Operands:
    """Those of a chain of equal masses, which are sines, in a function of its matrix."""
    steps = torch.arange(1, n + 1, device="cuda", dtype=torch.float64)
    vectors = torch.sin(torch.outer(steps, steps) * torch.pi / (n + 1))
    return vectors * normal(1, n), vectors


def one_nan(n: int) -> Operands:
    a = normal(n)
    a[n // 3, n // 2] = torch.nan
    return a, normal(n)


def gram(n: int) -> Operands:
    a = normal(n)
    return a, a.T


def each(make: Callable[[int], Any]) -> Callable[[int], Operands]:
    return lambda n: (make(n), make(n))


DATA: dict[str, Callable[[int], Operands]] = {
    "normal": each(normal),
    "lu_update": lu_update,
    "spectrum": graded_spectrum,
    "eigenvectors": eigenvectors,
    "wide_kernel": each(lambda n: gaussian_kernel(n, 1)),
    "odd_sizes": lambda n: (normal(n - 1, n - 3), normal(n - 3, n + 1)),
    "long_k": lambda n: (normal(n, 100_000), normal(100_000, n)),
    "one_nan": one_nan,
    "gram": gram,
    "short_k": lambda n: (normal(2 * n, n // 4), normal(n // 4, 2 * n)),
    "whole_numbers": each(lambda n: (100 * normal(n)).round()),
    "triangular": lambda n: (normal(n).tril(), normal(n)),
    "lognormal": each(lambda n: (2 * normal(n)).exp() * normal(n).sign()),
    "half_zeros": each(lambda n: normal(n).relu()),
    "narrow_kernel": lambda n: (gaussian_kernel(n, 10), normal(n)),
    "sparse": each(lambda n: normal(n) * (normal(n) > 2.33)),
    "opposed": lambda n: (normal(n) * spectrum(n), normal(n) / spectrum(n)[:, None]),
    "complex": each(lambda n: normal(n, dtype=torch.complex128)),
    "complex_sparse": each(lambda n: normal(n, dtype=torch.complex128) * (normal(n) > 2.33)),
}


def chain(n: int) -> Callable[[], Any]:
    factors = [normal(n) / n**0.5 for _ in range(4)]
    return lambda: factors[0] @ factors[1] @ factors[2] @ factors[3]


def matrix_exp(n: int) -> Callable[[], Any]:
    a = normal(n, dtype=torch.complex128) / n**0.5
    return lambda: torch.linalg.matrix_exp(a)


PROGRAMS = {"chain": chain, "matrix_exp": matrix_exp}


def error_in_norm(a: Any, b: Any, c: Any) -> float:
    rows, cols = slice(7, None, len(c) // 16), slice(5, None, c.shape[1] // 16)
    wide = np.clongdouble if c.is_complex() else np.longdouble
    left, right, found = (
        x.cpu().numpy().astype(wide) for x in (a[rows], b[:, cols].T, c[rows, cols])
    )
    exact = (left[:, None] * right).sum(axis=-1)
    return float(np.sqrt(np.nansum(abs(found - exact) ** 2) / np.nansum(abs(exact) ** 2)))


def measure(name: str, size: int, rounds: int) -> tuple[float, float, str]:
    if name in PROGRAMS:
        return *in_turns(PROGRAMS[name](size), rounds), "-"
    a, b = DATA[name](size)
    with fastgemm.enable():
        ours = error_in_norm(a, b, a @ b)
    return *in_turns(lambda: a @ b, rounds), f"{error_in_norm(a, b, a @ b):.0e}, {ours:.0e}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"NAME:SIZE, of {', '.join([*DATA, *PROGRAMS])}")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    usual = [f"{name}:8192" for name in DATA] + ["chain:7000", "matrix_exp:4000"]
    print(torch.cuda.get_device_name())
    print(head("data, size", "cuBLAS, ms", "speed-up", "error: cuBLAS's, ours"))
    for case in arguments.cases or usual:
        name, _, size = case.partition(":")
        if name not in DATA | PROGRAMS or not size.isdigit() or int(size) < 64:
            parser.error(f"{case} is not NAME:SIZE, with a size of at least 64")
        torch.manual_seed(1)
        theirs, ours, errors = measure(name, int(size), arguments.rounds)
        print_row(f"{name}, {size}", milliseconds(theirs), f"{theirs / ours:.2f}", errors)
        torch.cuda.empty_cache()


if __name__ == "__main__":
    main()
