"""Ordinary scripts that know nothing of fastgemm. Run each with and without `fastgemm run`."""

import statistics
import sys
import time
from collections.abc import Callable

import numpy as np


def report(name: str, work: Callable[[], object], runs: int) -> None:
    times = []
    for _ in range(1 + runs):
        start = time.perf_counter()
        work()
        times.append(1e3 * (time.perf_counter() - start))
    print(f"{name}: first {times[0]:.0f} ms, then {statistics.median(times[1:]):.1f} ms")


def products(runs: int) -> None:
    a, b = np.random.default_rng(1).random((2, 8192, 8192), np.float32)
    report("A @ B", lambda: a @ b, runs)
    report("A @ A.T", lambda: a @ a.T, runs)


def kmeans(runs: int) -> None:
    from sklearn.cluster import KMeans

    points = np.random.default_rng(1).random((200_000, 128), np.float32)
    model = KMeans(256, init=points[:256], n_init=1, max_iter=10)
    report("k-means", lambda: model.fit(points), runs)


def transformer(runs: int) -> None:
    import torch

    layer = torch.nn.TransformerEncoderLayer(1024, 16, 4096, dropout=0, batch_first=True)
    tokens, heads = torch.randn(16, 256, 1024), torch.randn(4096, 32, 64)
    report("transformer layer", lambda: layer(tokens).sum().backward(), runs)
    report("small batches", lambda: [heads @ heads.mT for _ in range(20)], runs)


if __name__ == "__main__":
    workloads = {"numpy": products, "kmeans": kmeans, "torch": transformer}
    if len(sys.argv) != 3 or sys.argv[1] not in workloads:
        sys.exit(f"usage: workloads.py {'|'.join(workloads)} RUNS")
    workloads[sys.argv[1]](int(sys.argv[2]))
