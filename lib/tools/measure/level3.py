"""Times cuBLAS's routines of Level 3 alone and under fastgemm, in turns, on large squares.

It needs the fastgemm package. A case is ROUTINE:SIZE, as in strsm:8192. Each row also gives the
distance between the two results, in norm.
"""

import argparse
import ctypes
from collections.abc import Callable
from typing import Any

import fastgemm
import torch
from double_products import in_turns

TYPES = {"s": torch.float32, "d": torch.float64, "c": torch.complex64, "z": torch.complex128}
STEMS = ["syrk", "herk", "syr2k", "symm", "trmm", "trsm"]
USUAL = "ssyrk ssyr2k ssymm strmm cherk strsm ctrsm dsyrk dtrsm zherk ztrsm"
LOWER = LEFT = NO_TRANS = NON_UNIT = 0


def prepare(name: str, n: int) -> Callable[[], Any]:
    """The call, which returns its result. A solve works in place, so its time includes a copy."""
    dtype, stem = TYPES[name[0]], name[1:]
    a, b, c = (torch.randn(n, n, device="cuda", dtype=dtype) for _ in range(3))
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


def measure(name: str, n: int, rounds: int) -> str:
    call = prepare(name, n)
    theirs = call().clone()
    with fastgemm.enable():
        distance = float((call() - theirs).norm() / theirs.norm())
        kernel = fastgemm.last_kernel()
    return f"{in_turns(call, rounds)} {distance:9.1e}  {kernel}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"a type's letter and one of {', '.join(STEMS)}")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    print(torch.cuda.get_device_name())
    print(f"{'':14} cuBLAS ms   ours ms   speed  distance  kernel")
    for case in arguments.cases or [f"{name}:{n}" for n in (8192, 16384) for name in USUAL.split()]:
        name, _, size = case.partition(":")
        if name[:1] not in TYPES or name[1:] not in STEMS or not size.isdigit():
            parser.error(f"{case} is not ROUTINE:SIZE")
        print(f"{case:14} {measure(name, int(size), arguments.rounds)}", flush=True)
        torch.cuda.empty_cache()


if __name__ == "__main__":
    main()
