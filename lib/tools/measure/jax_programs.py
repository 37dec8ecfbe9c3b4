"""Times JAX programs and their compilation alone and under `fastgemm run`, turn by turn."""

from __future__ import annotations

import argparse
import os
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

from real_programs import Worker, time_steps
from table import head, milliseconds, print_row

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
SLOW_TO_COMPILE = {"product:highest", "mlp:highest", "block:highest"}


def work() -> None:
    """Answers a name with the time to compile it, and a count with the time of so many steps."""
    import jax

    print(jax.devices()[0].device_kind, flush=True)
    for line in sys.stdin:
        model, _, precision = line.strip().partition(":")
        if precision:
            is_double = precision == "float64"
            jax.config.update("jax_enable_x64", is_double)
            jax.config.update("jax_default_matmul_precision", "highest" if is_double else precision)
            function, shapes = MODELS[model]()
            inputs = [
                jax.random.normal(jax.random.key(seed), shape) * shape[-2] ** -0.5
                for seed, shape in enumerate(shapes)
            ]
            jax.block_until_ready(inputs)
            start, steps = time.perf_counter(), 1
            step = jax.jit(function)
        else:
            start, steps = time.perf_counter(), int(model)
        for _ in range(steps):
            result = step(*inputs)
        jax.block_until_ready(result)
        print((time.perf_counter() - start) / steps, flush=True)


def compile_in(workers: Sequence[Worker], name: str) -> list[float]:
    """In turns, since XLA's autotuner times kernels. Where that takes half a minute, its
    choices are far apart, so the workers go side by side."""
    seconds = []
    for group in [workers] if name in SLOW_TO_COMPILE else [[each] for each in workers]:
        for worker in group:
            worker.tell(name)
        seconds += [float(worker.answer()) for worker in group]
    return seconds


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
    print(head("program, precision", "alone, ms", "speed-up", "compiling, s: alone, under"))
    for name in arguments.programs or PROGRAMS:
        compiling = ", ".join(f"{seconds:.1f}" for seconds in compile_in(workers, name))
        workers[0].tell(1)
        alone, under = time_steps(workers, float(workers[0].answer()))
        print_row(name.replace(":", ", "), milliseconds(alone), f"{alone / under:.2f}", compiling)


if __name__ == "__main__":
    work() if sys.argv[1:2] == ["--work"] else main()
