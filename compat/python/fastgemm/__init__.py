"""Faster matrix products for NumPy, SciPy, PyTorch, CuPy and JAX.

    import fastgemm
    fastgemm.enable()

From then on, the process's BLAS and cuBLAS products run on fastgemm wherever that is faster.
"""

from ._library import info, last_kernel
from ._matmul import matmul
from ._session import Enabled, disable, enable, summary

__all__ = ["Enabled", "disable", "enable", "info", "last_kernel", "matmul", "summary"]


def __getattr__(name: str) -> str:
    if name != "__version__":
        raise AttributeError(f"module 'fastgemm' has no attribute {name!r}")
    from ._library import library

    return str(library().fastgemm_version().decode())
