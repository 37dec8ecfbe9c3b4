"""Ordinary CPU scripts that know nothing of fastgemm, for workloads.py: scripts.py NAME [RUNS]"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

Work = Callable[[], object]


def uniform(rows: int, cols: int, dtype: Any = np.float64) -> Any:
    parts = 2 if np.dtype(dtype).kind == "c" else 1
    real = np.finfo(dtype).dtype
    return np.random.default_rng(1).random((rows, parts * cols), real).view(dtype)


def product(size: int, dtype: Any, symmetric: bool = False) -> Work:
    a = uniform(size, size, dtype)
    b = a.T if symmetric else a[::-1].copy()
    return lambda: a @ b


def pca() -> Work:
    from sklearn.decomposition import PCA

    return partial(PCA(100, random_state=1).fit_transform, uniform(20_000, 2000))


def ridge() -> Work:
    from sklearn.linear_model import Ridge

    x = uniform(40_000, 2000)
    return partial(Ridge().fit, x, x[:, :8].sum(1))


def kmeans() -> Work:
    from sklearn.cluster import KMeans

    points = uniform(200_000, 128, np.float32)
    return partial(KMeans(256, init=points[:256], n_init=1, max_iter=10).fit, points)


def neighbours() -> Work:
    from sklearn.neighbors import NearestNeighbors

    points = uniform(50_000, 256, np.float32)
    return partial(NearestNeighbors(algorithm="brute").fit(points).kneighbors, points[:10_000])


def faiss_search() -> Work:
    import faiss

    points, index = uniform(100_000, 256, np.float32), faiss.IndexFlatL2(256)
    index.add(points)
    return partial(index.search, points[:8192], 10)


def expm() -> Work:
    import scipy.linalg

    return partial(scipy.linalg.expm, (uniform(2500, 2500) - 0.5) / 10)


def triangular_solve(size: int) -> Work:
    from scipy.linalg.blas import dtrsm

    a, b = uniform(size, size).T, uniform(size, size).T
    np.fill_diagonal(a, size)
    return partial(dtrsm, float(size), a, b, overwrite_b=True)


def nmf() -> Work:
    from sklearn.decomposition import NMF

    model = NMF(100, init="random", random_state=1, max_iter=20, tol=0)
    return partial(model.fit, uniform(10_000, 4000))


def svd() -> Work:
    from sklearn.utils.extmath import randomized_svd

    return partial(randomized_svd, uniform(16_000, 4000), 200, random_state=1)


def covariance() -> Work:
    return partial(np.cov, uniform(4000, 12_000))


def gaussian_process() -> Work:
    from sklearn.gaussian_process import GaussianProcessRegressor

    points = uniform(4000, 8)
    model = GaussianProcessRegressor(alpha=0.1, optimizer=None)
    return lambda: model.fit(points, points.sum(1)).predict(points + 0.01, return_cov=True)


def transformer() -> Work:
    import torch

    layer = torch.nn.TransformerEncoderLayer(1024, 16, 4096, dropout=0, batch_first=True)
    tokens = torch.randn(16, 256, 1024)
    return lambda: layer(tokens).sum().backward()


SCRIPTS: dict[str, Callable[[], Work]] = {
    "float32": partial(product, 6000, np.float32),
    "float64": partial(product, 6000, np.float64),
    "complex64": partial(product, 4000, np.complex64),
    "complex128": partial(product, 4000, np.complex128),
    "float64_gram": partial(product, 6000, np.float64, symmetric=True),
    "dtrsm": partial(triangular_solve, 6000),
    "expm": expm,
    "nmf": nmf,
    "svd": svd,
    "covariance": covariance,
    "gaussian_process": gaussian_process,
    "pca": pca,
    "ridge": ridge,
    "kmeans": kmeans,
    "neighbours": neighbours,
    "faiss": faiss_search,
    "transformer": transformer,
}

if __name__ == "__main__":
    start = time.perf_counter()
    work = SCRIPTS[sys.argv[1]]()
    is_product = isinstance(SCRIPTS[sys.argv[1]], partial)
    if is_product:  # which comes a second after the start
        time.sleep(max(0, 1 - (time.perf_counter() - start)))
    times = []
    for _ in range(int(sys.argv[2]) if sys.argv[2:] else 4 if is_product else 2):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    print(json.dumps(times))
