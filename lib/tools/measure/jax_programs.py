"""Times JAX programs and their compilation alone and under `fastgemm run`, turn by turn."""

from __future__ import annotations

import argparse
import os
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

from real_programs import Worker, time_steps

Program = tuple[Callable[..., Any], Sequence[tuple[int, ...]]]  # a function, and its inputs' shapes


def product(size: int) -> Program:
    return lambda a, b: a @ b, [(size, size)] * 2


def mlp_gradient(batch: int, width: int) -> Program:
    import jax

    def loss(x: Any, *weights: Any) -> Any:
        for w in weights:
            x = jax.nn.relu(x @ w)
        return (x * x).mean()

    return jax.grad(loss, argnums=(1, 2, 3)), [(batch, width)] + [(width, width)] * 3


def transformer_block(batch: int, tokens: int, width: int, head: int = 128) -> Program:
    import jax

    def block(x: Any, qkv: Any, out: Any, up: Any, down: Any) -> Any:
        parts = (jax.nn.standardize(x) @ qkv).reshape(batch, tokens, 3, -1, head)
        q, k, v = parts.transpose(2, 0, 3, 1, 4)
        attended = jax.nn.softmax(q @ k.mT / head**0.5) @ v
        x = x + attended.swapaxes(1, 2).reshape(x.shape) @ out
        return x + jax.nn.gelu(jax.nn.standardize(x) @ up) @ down

    weights = [(width, 3 * width), (width, width), (width, 4 * width), (4 * width, width)]
    return block, [(batch, tokens, width), *weights]


MODELS: dict[str, Callable[[], Program]] = {
    "product": lambda: product(8192),
    "mlp": lambda: mlp_gradient(8192, 4096),
    "block": lambda: transformer_block(8, 1024, 2048),
    "tiny": lambda: mlp_gradient(32, 64),
}
PROGRAMS = [f"{model}:{precision}" for precision in ("highest", "default") for model in MODELS]
PROGRAMS.append("product:float64")


def work() -> None:
    """Answers a name with the time to compile it, and a count with the time of so many steps."""
    import jax
    import numpy as np

    print(jax.devices()[0].device_kind, flush=True)
    for line in sys.stdin:
        model, _, precision = line.strip().partition(":")
        if precision:
            is_double = precision == "float64"
            jax.config.update("jax_enable_x64", is_double)
            jax.config.update("jax_default_matmul_precision", "highest" if is_double else precision)
            function, shapes = MODELS[model]()
            normal, dtype = (
                np.random.default_rng(1).standard_normal,
                np.dtype("d" if is_double else "f"),
            )
            made = {shape: normal(shape, dtype) * shape[-2] ** -0.5 for shape in set(shapes)}
            inputs = jax.block_until_ready([jax.device_put(made[shape]) for shape in shapes])
            start, steps = time.perf_counter(), 1
            step = jax.jit(function)
        else:
            start, steps = time.perf_counter(), int(model)
        for _ in range(steps):
            result = step(*inputs)
        jax.block_until_ready(result)
        print((time.perf_counter() - start) / steps, flush=True)


def ask(worker: Worker, request: object) -> float:
    worker.tell(request)
    return float(worker.answer())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", help="the path of fastgemm")
    parser.add_argument("programs", nargs="*", help=f"by default all: {', '.join(PROGRAMS)}")
    arguments = parser.parse_args()
    for name in set(arguments.programs) - set(PROGRAMS):
        parser.error(f"{name} is no program")
    os.environ["XLA_PYTHON_CLIENT_MEM_FRACTION"] = "0.4"  # for each of the two
    workers = [Worker([]), Worker([arguments.command, "run", "--"])]
    print(*{worker.answer() for worker in workers})
    print(f"{'program':16} {'alone ms':>9} {'under ms':>9} speed-up  compile s: alone, under")
    for name in arguments.programs or PROGRAMS:
        # One at a time, since XLA's autotuner times kernels.
        compiling = [ask(worker, name) for worker in workers]
        alone, under = time_steps(workers, ask(workers[0], 1))
        times = f"{1e3 * alone:9.3f} {1e3 * under:9.3f} {alone / under:7.2f}x"
        print(f"{name:16} {times} {compiling[0]:17.2f} {compiling[1]:6.2f}", flush=True)


if __name__ == "__main__":
    work() if sys.argv[1:2] == ["--work"] else main()
