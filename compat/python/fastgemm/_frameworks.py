"""The few things that differ between NumPy, PyTorch and CuPy. None of them is imported here."""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # typing is slow to import
if TYPE_CHECKING:
    from typing import Any


class NumPy:
    def prepared(self, array: Any) -> Any:
        """Copies only an array that DLPack cannot describe."""
        if hasattr(array, "mask"):
            raise TypeError("matmul: a masked array has no plain product")
        is_plain = array.dtype.isnative and all(s % array.itemsize == 0 for s in array.strides)
        # Before version 2.1, NumPy exports no read-only array.
        can_export = array.flags.writeable or hasattr(sys.modules["numpy"], "unstack")
        return array if is_plain and can_export else self.dense(array)

    def dense(self, array: Any) -> Any:
        return array.astype(array.dtype.newbyteorder("="), order="C")

    def empty(self, shape: tuple[int, ...], like: Any) -> Any:
        return sys.modules["numpy"].empty(shape, like.dtype)

    def assign(self, out: Any, result: Any) -> None:
        out[...] = result

    def changed(self, out: Any) -> None:
        pass

    def stream(self, array: Any) -> int | None:
        """The current one on the array's card, or None for host memory."""
        return None


class CuPy(NumPy):
    def prepared(self, array: Any) -> Any:
        return array

    def dense(self, array: Any) -> Any:
        with array.device:
            return array.copy(order="C")

    def empty(self, shape: tuple[int, ...], like: Any) -> Any:
        with like.device:
            return sys.modules["cupy"].empty(shape, like.dtype)

    def assign(self, out: Any, result: Any) -> None:
        with out.device:
            out[...] = result

    def stream(self, array: Any) -> int | None:
        with array.device:
            return int(sys.modules["cupy"].cuda.get_current_stream().ptr)


class PyTorch(NumPy):
    def prepared(self, array: Any) -> Any:
        if array.requires_grad and sys.modules["torch"].is_grad_enabled():
            raise ValueError(
                "matmul: a tensor needs gradients, which fastgemm.matmul does not record; "
                "call fastgemm.enable() and use torch's own @"
            )
        return (array.detach() if array.requires_grad else array).resolve_conj().resolve_neg()

    def dense(self, array: Any) -> Any:
        return array.contiguous()

    def empty(self, shape: tuple[int, ...], like: Any) -> Any:
        return like.new_empty(shape)

    def changed(self, out: Any) -> None:
        """So that autograd notices if it had saved the old values."""
        if not out.is_inference():
            out[None][:0].zero_()

    def stream(self, array: Any) -> int | None:
        if not array.is_cuda:
            return None
        return int(sys.modules["torch"].cuda.current_stream(array.device).cuda_stream)


_FRAMEWORKS = {
    ("numpy", "ndarray"): NumPy(),
    ("torch", "Tensor"): PyTorch(),
    ("cupy", "ndarray"): CuPy(),
}


def framework_of(*arrays: object) -> NumPy:
    for (module, name), framework in _FRAMEWORKS.items():
        kind = getattr(sys.modules.get(module), name, ())
        if all(isinstance(array, kind) for array in arrays):
            return framework
    kinds = ", ".join(f"{type(array).__module__}.{type(array).__name__}" for array in arrays)
    raise TypeError(
        f"matmul: needs arrays of NumPy, PyTorch or CuPy, all of one kind, but got {kinds}"
    )
