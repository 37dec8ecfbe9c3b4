"""Times cuBLAS's routines of Level 3 alone and under fastgemm, in turns, on large squares.

It needs the fastgemm package. The two libraries' results must agree in norm.
"""

import argparse
import ctypes
from collections.abc import Callable
from typing import Any

import fastgemm
import torch
from table import head, print_row
from turns import in_turns

TYPES = {"s": torch.float32, "d": torch.float64, "c": torch.complex64, "z": torch.complex128}
STEMS = ["syrk", "herk", "syr2k", "symm", "trmm", "trsm"]
USUAL = "ssyrk ssyr2k ssymm strmm cherk strsm ctrsm dsyrk dtrsm zherk ztrsm"
LOWER = LEFT = NO_TRANS = NON_UNIT = 0


def prepare(
    name: str, n: int, make: Callable[[Any, Any], tuple[Any, Any]] | None = None
) -> Callable[[], Any]:
    """The call, which returns its result. A solve works in place, so its time includes a copy."""
    dtype, stem = TYPES[name[0]], name[1:]
    a, b, c = (torch.randn(n, n, device="cuda", dtype=dtype) for _ in range(3))
    if make:
        a, b = (factor.T.contiguous() for factor in make(a, b))  # cuBLAS is column-major
    if stem == "trsm":
        a.div_(n).diagonal().add_(1)
    scalars = torch.tensor([1, 0], dtype=dtype.to_real() if stem == "herk" else dtype)
    triangular = LEFT, LOWER, NO_TRANS, NON_UNIT, n, n

    def call() -> Any:
        of_a, of_b, of_c = ((ctypes.c_void_p(x.data_ptr()), n) for x in (a, b, c))
        one, zero = (ctypes.c_void_p(scalar.data_ptr()) for scalar in scalars)
        arguments = {
            "syr2k": (LOWER, NO_TRANS, n, n, one, *of_a, *of_b, zero, *of_c),
            "symm": (LEFT, LOWER, n, n, one, *of_a, *of_b, zero, *of_c),
            "trmm": (*triangular, one, *of_a, *of_b, *of_c),
            "trsm": (*triangular, one, *of_a, *of_c),
        }.get(stem, (LOWER, NO_TRANS, n, n, one, *of_a, zero, *of_c))
        if stem == "trsm":
            c.copy_(b)
        # Looked up anew, since enable() changes what a lookup finds.
        routine = cublas[f"cublas{name.capitalize()}_v2"]
        if routine(ctypes.c_void_p(torch.cuda.current_blas_handle()), *arguments) != 0:
            raise RuntimeError(f"{name} failed")
        return c

    cublas = ctypes.CDLL(f"libcublas.so.{torch.version.cuda.split('.')[0]}")
    return call


def speed_up(name: str, n: int, rounds: int) -> str:
    torch.cuda.empty_cache()
    call = prepare(name, n)
    expected = call().clone()
    with fastgemm.enable():
        distance = (call() - expected).norm() / expected.norm()
    if not distance < 200 * torch.finfo(expected.dtype).eps:
        raise SystemExit(f"{name} at {n} is {distance:.1e} from cuBLAS's result")
    theirs, ours = in_turns(call, rounds)
    return f"{theirs / ours:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("routines", nargs="*", help=f"a type's letter and one of {STEMS}")
    parser.add_argument("--sizes", type=int, nargs="+", default=[8192, 16384])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    routines = arguments.routines or USUAL.split()
    for name in routines:
        if name[:1] not in TYPES or name[1:] not in STEMS:
            parser.error(f"{name} is no routine")
    print(torch.cuda.get_device_name())
    print(head("size", *routines))
    for size in arguments.sizes:
        print_row(size, *(speed_up(name, size, arguments.rounds) for name in routines))


if __name__ == "__main__":
    main()
