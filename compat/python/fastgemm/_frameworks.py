"""The few things that differ between NumPy, PyTorch and CuPy. None of them is imported here."""

from __future__ import annotations

import contextlib
import sys

TYPE_CHECKING = False  # typing is slow to import
if TYPE_CHECKING:
    from typing import Any


class NumPy:
    def on_device_of(self, array: Any) -> Any:
        """A context in which the array's GPU is the current one."""
        return contextlib.nullcontext()

    def outside_compiler(self, function: Any) -> Any:
        """The function, in a form that the framework's compiler calls and does not look into."""
        return function

    def bits_of_bfloat16(self, array: Any) -> Any:
        """A view as integers, if the array holds bfloat16 and cannot tell DLPack so; or None."""
        return array.view("u2") if array.dtype.name == "bfloat16" else None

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
        """The current one on the current GPU, or None for host memory."""
        return None


class CuPy(NumPy):
    def on_device_of(self, array: Any) -> Any:
        return array.device

    def prepared(self, array: Any) -> Any:
        return array

    def dense(self, array: Any) -> Any:
        return array.copy(order="C")

    def empty(self, shape: tuple[int, ...], like: Any) -> Any:
        return sys.modules["cupy"].empty(shape, like.dtype)

    def stream(self, array: Any) -> int | None:
        return int(sys.modules["cupy"].cuda.get_current_stream().ptr)


class PyTorch(NumPy):
    def on_device_of(self, array: Any) -> Any:
        torch = sys.modules["torch"]
        return torch.cuda.device(array.device) if array.is_cuda else contextlib.nullcontext()

    def outside_compiler(self, function: Any) -> Any:
        compiler = getattr(sys.modules["torch"], "compiler", None)
        # Without its compiler's module nothing is being compiled, and that is slow to import.
        return (
            compiler.disable(function) if compiler and "torch._dynamo" in sys.modules else function
        )

    def bits_of_bfloat16(self, array: Any) -> Any:
        return None

    def _what_would_miss_it(self, array: Any) -> str | None:
        """PyTorch does not see the product, so whatever records operations would leave it out."""
        torch = sys.modules["torch"]
        if array.requires_grad and torch.is_grad_enabled():
            return "a tensor needs gradients"
        if torch.jit.is_tracing():
            return "torch.jit.trace is recording"
        if torch._C._functorch.is_functorch_wrapped_tensor(array):
            return "a transform of torch.func is at work"
        if torch.autograd.forward_ad.unpack_dual(array).tangent is not None:
            return "a tensor has a tangent"
        if torch._C._len_torch_dispatch_stack() or torch._C._dispatch_keys(array).has(
            torch._C.DispatchKey.Python
        ):
            return "a tracer or a tensor's subclass is following each operation"
        return None

    def prepared(self, array: Any) -> Any:
        if why := self._what_would_miss_it(array):
            raise ValueError(
                f"matmul: {why}, and PyTorch cannot see into fastgemm.matmul; "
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
        return int(sys.modules["torch"].cuda.current_stream().cuda_stream)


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
