"""Searches for the FP32 calls that lose most when PyTorch runs under fastgemm.

It needs the fastgemm package. Each kind of data meets the same random shapes, of those that
fastgemm takes from cuBLAS, and the worst of a longer search. The last row is a run of small
calls whose shape never repeats.
"""

import argparse
import random
import statistics
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import fastgemm
import torch
from table import head, print_row
from turns import seconds_for


class Shape(NamedTuple):
    batch: int
    m: int
    n: int
    k: int
    b_is_transposed: bool = False

    def __str__(self) -> str:
        return "x".join(map(str, self[:4])) + ", B transposed" * self.b_is_transposed


KNOWN_LOSSES = [
    Shape(1, 256, 14856, 7416),
    Shape(1, 6080, 16200, 448),
    Shape(1, 232, 6080, 11968),
    Shape(1, 3968, 272, 6760),
    Shape(1, 376, 2656, 10328),
    Shape(32, 88, 5064, 1408),
    Shape(32, 6888, 80, 1144),
    Shape(32, 40, 14584, 112),
    Shape(1, 120, 14784, 7792),
    Shape(1, 816, 1320, 8464),
    Shape(32, 12080, 104, 1136),
    Shape(1, 48, 11144, 2728),
    Shape(1, 12920, 40, 8008, True),
    Shape(1, 3792, 5584, 560, True),
    Shape(1, 12136, 3432, 552, True),
    Shape(1, 6080, 16200, 448, True),
    Shape(1, 712, 1480, 9976, True),
]


def softmax(spread: float, a: Any, b: Any) -> tuple[Any, Any]:
    return (spread * a).softmax(-1), b.relu()


def opposed(a: Any, b: Any) -> tuple[Any, Any]:
    scales = torch.exp2(torch.linspace(-40, 40, a.shape[-1], device="cuda"))
    return a * scales, b / scales[:, None]


def largest_twelve(a: Any) -> Any:
    return torch.zeros_like(a).scatter_(-1, a.topk(min(12, a.shape[-1])).indices, 1.0)


def far_apart(a: Any, b: Any) -> tuple[Any, Any]:
    """Only FMA carries these, which shows no sooner than at the end of k."""
    scales = torch.ones(a.shape[-1], device="cuda")
    scales[-2], scales[-1] = 1e33, 1e-33
    return a * scales, b / scales[:, None]


def with_column(value: float, a: Any, b: Any) -> tuple[Any, Any]:
    return a.index_fill(-1, torch.tensor([1], device="cuda"), value), b


# From normal factors.
DATA: dict[str, Callable[[Any, Any], tuple[Any, Any]]] = {
    "normal": lambda a, b: (a, b),
    "softmax and ReLU": partial(softmax, 8),
    "a sharper softmax": partial(softmax, 12),
    "sparse ones": lambda a, b: ((a > 2.5).float(), b),
    "twelve ones in each row": lambda a, b: (largest_twelve(a), b),
    "twelve in each column": lambda a, b: (a, largest_twelve(b.mT).mT.contiguous()),
    "Gaussian kernels": lambda a, b: ((-40 * a * a).exp(), (-40 * b * b).exp()),
    "opposed scales": opposed,
    "a NaN in each row": partial(with_column, torch.nan),
    "an Inf in each row": partial(with_column, torch.inf),
    "all near 1e13": lambda a, b: (1e13 * a, 1e13 * b),
    "results that overflow": lambda a, b: (a.where(a < 2.3, 1e20), b.where(b < 2.3, 1e20)),
    "1e13 beside 1e-13": lambda a, b: (a * 1e13 ** a.sign(), b * 1e13 ** b.sign()),
    "1e33 beside 1e-33": far_apart,
}


def factors(shape: Shape) -> tuple[Any, Any]:
    batch, m, n, k, _ = shape
    return torch.randn(batch, m, k, device="cuda"), torch.randn(batch, k, n, device="cuda")


def served_shapes(count: int, draw: random.Random) -> list[Shape]:
    shapes: list[Shape] = []
    with fastgemm.enable():
        for _ in range(1000 * count):
            m, n, k = (8 * round(2 ** draw.uniform(1, 11)) for _ in range(3))
            shape = Shape(draw.choice([1, 1, 1, 32]), m, n, k)
            if not 2e8 < shape.batch * m * n * k < 5e10:
                continue
            torch.matmul(*factors(shape))
            if fastgemm.last_kernel() != "cublas":
                shapes.append(shape)
            if len(shapes) == count:
                break
    return shapes


def ratios_of(calls: list[Callable[[], object]], repeats: int) -> list[float]:
    """All calls take one turn together, since switching takes longer than they do."""
    rounds = []
    for _ in range(4):
        theirs = [seconds_for(call, repeats) for call in calls]
        with fastgemm.enable():
            rounds.append([t / seconds_for(c, repeats) for c, t in zip(calls, theirs, strict=True)])
    return [statistics.median(ratios) for ratios in zip(*rounds[1:], strict=True)]


def product(shape: Shape, a: Any, b: Any) -> Callable[[], object]:
    if shape.b_is_transposed:
        b = b.mT.contiguous().mT
    return partial(torch.matmul, a, b, out=a @ b)


def changing_shapes(draw: random.Random) -> float:
    a, b = (factor[0] for factor in factors(Shape(1, 4096, 256, 256)))
    c = a @ b

    def multiply() -> None:
        m = draw.randint(1, len(a))
        torch.mm(a[:m], b, out=c[:m])

    seconds_for(multiply, 10_000)  # cuBLAS loads a kernel for each kind of shape
    return ratios_of([multiply], 3000)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    draw = random.Random(arguments.seed)
    torch.manual_seed(arguments.seed)
    shapes = served_shapes(arguments.shapes, draw) + KNOWN_LOSSES
    print(torch.cuda.get_device_name())
    print(head("data", "mean", "worst", "its batch x m x n x k"))
    for name, make in DATA.items():
        calls = [product(shape, *make(*factors(shape))) for shape in shapes]
        ratios = dict(zip(shapes, ratios_of(calls, 4), strict=True))
        worst = min(ratios, key=ratios.__getitem__)
        mean = statistics.geometric_mean(ratios.values())
        print_row(name, f"{mean:.2f}", f"{ratios[worst]:.2f}", str(worst))
    print_row("a new m in each call", f"{changing_shapes(draw):.2f}", "-", "1xmx256x256")


if __name__ == "__main__":
    main()
