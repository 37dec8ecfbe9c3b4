"""Times PyTorch's linear algebra with cuBLAS and with fastgemm, in turns.

It needs the fastgemm package. A case is NAME:SIZE, and may go on with the number of right-hand
sides, of matrices in a batch, and a type, as in solve_triangular:4096:16:1:float64.
"""

import argparse
from collections.abc import Callable
from typing import Any

import torch
from table import head, milliseconds, print_row
from turns import in_turns


def kernel_matrix(n: int, batch: int, dtype: Any) -> Any:
    """A Gaussian kernel in 8 dimensions, plus 0.1 I."""
    points = 2 * torch.rand(batch, n, 8, device="cuda", dtype=torch.float64) - 1
    matrix = torch.cdist(points, points).square_().neg_().exp_()
    matrix.diagonal(dim1=1, dim2=2).add_(0.1)
    return matrix.to(dtype).squeeze(0)


def solve_triangular(n: int, sides: int, batch: int, dtype: Any) -> Callable[[], Any]:
    factor = torch.linalg.cholesky(kernel_matrix(n, batch, dtype))
    b = torch.randn(*factor.shape[:-1], sides, device="cuda", dtype=dtype)
    return lambda: torch.linalg.solve_triangular(factor, b, upper=False)


def inv(n: int, _sides: int, batch: int, dtype: Any) -> Callable[[], Any]:
    a = torch.randn(batch, n, n, device="cuda", dtype=dtype).squeeze(0)
    return lambda: torch.linalg.inv(a)


def cholesky(n: int, _sides: int, batch: int, dtype: Any) -> Callable[[], Any]:
    a = kernel_matrix(n, batch, dtype)
    return lambda: torch.linalg.cholesky(a)


PROGRAMS = {"solve_triangular": solve_triangular, "inv": inv, "cholesky": cholesky}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(PROGRAMS)}")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    print(torch.cuda.get_device_name())
    print(head("`torch.linalg`, size", "alone, ms", "speed-up"))
    for case in arguments.cases or ["solve_triangular:12288", "inv:12288", "cholesky:16384"]:
        name, *words = case.split(":")
        words += ["", *words[:1], "1", "float32"][len(words) :]
        dtype = getattr(torch, words[-1], None)
        if (
            name not in PROGRAMS
            or len(words) != 4
            or not all(map(str.isdigit, words[:3]))
            or not dtype
        ):
            parser.error(f"{case} is not NAME:SIZE[:SIDES[:BATCH[:TYPE]]]")
        n, sides, batch = map(int, words[:3])
        torch.manual_seed(1)
        theirs, ours = in_turns(PROGRAMS[name](n, sides, batch, dtype), arguments.rounds)
        print_row(case.replace(":", ", "), milliseconds(theirs), f"{theirs / ours:.2f}")
        torch.cuda.empty_cache()


if __name__ == "__main__":
    main()
