"""Finds and loads the C libraries, at their first use."""

from __future__ import annotations

import ctypes
import functools
import os

# By fastgemm_status.
_EXCEPTIONS = {1: ValueError, 2: TypeError, 3: MemoryError}


class Text(str):
    """A report, which a prompt or a notebook shows as it would be printed."""

    def __repr__(self) -> str:
        return self.rstrip()


def installed(folder: str, name: str) -> str:
    """pip puts bin/ and lib/ in a prefix above this package, whose files uv may make links."""
    prefix = os.path.realpath(os.path.dirname(__file__))
    while prefix != os.path.dirname(prefix):
        prefix = os.path.dirname(prefix)
        if os.path.isfile(os.path.join(prefix, "lib", "libfastgemm.so.0")):
            return os.path.join(prefix, folder, name)
    raise ImportError(
        f"no folder above {__file__} has lib/libfastgemm.so.0; "
        "install again, and without pip's --target, which drops it"
    )


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(installed("lib", "libfastgemm.so.0"))
    for name in ("version", "info", "last_error", "last_kernel"):
        getattr(loaded, f"fastgemm_{name}").restype = ctypes.c_char_p
    return loaded


@functools.cache
def cublas_names() -> ctypes.CDLL:
    library()
    return ctypes.CDLL(installed("lib", "libfastgemm-cublas.so"))


def call(name: str, *arguments: object) -> None:
    """Calls one of the functions that the library keeps for this package."""
    status = getattr(library(), f"fastgemm_private_{name}")(*arguments)
    if status != 0:
        message = library().fastgemm_last_error().decode(errors="replace")
        raise _EXCEPTIONS.get(status, RuntimeError)(message)


def call_for_text(name: str, *arguments: object) -> str:
    text = ctypes.c_char_p()
    call(name, *arguments, ctypes.byref(text))
    return os.fsdecode(text.value or b"")


def info() -> str:
    """The GPUs, the host BLAS, the settings and the kernels. This starts the driver."""
    return Text(os.fsdecode(library().fastgemm_info()))


def last_kernel() -> str:
    """What ran this thread's latest product: a kernel's name, "host" or "cublas"."""
    return str(library().fastgemm_last_kernel().decode())
