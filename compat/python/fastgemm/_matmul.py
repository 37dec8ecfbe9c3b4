"""fastgemm.matmul. The library checks and multiplies; this makes the arrays that it asks for."""

from __future__ import annotations

import ctypes

from ._frameworks import NumPy, framework_of
from ._library import call

TYPE_CHECKING = False  # importing typing would nearly double the time of `import fastgemm`
if TYPE_CHECKING:
    from typing import Any, TypeVar

    Array = TypeVar("Array")

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
# Where the description of the array starts, in each kind of DLPack capsule.
_TENSOR_OFFSETS = {b"dltensor": 0, b"dltensor_versioned": 32}
_TYPE_CODE_OFFSET, _BFLOAT = 20, 4  # as in dlpack.h


class _Needs(ctypes.Structure):
    _fields_ = (
        ("shape", ctypes.c_int64 * 64),
        ("dimensions", ctypes.c_int),
        ("copy_of_a", ctypes.c_bool),
        ("copy_of_b", ctypes.c_bool),
        ("new_result", ctypes.c_bool),
    )


def _capsule_of(array: Any, stream: int | None) -> object:
    try:
        try:
            return array.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:  # a framework from before DLPack 1.0
            return array.__dlpack__(stream=stream)
    except BufferError as error:
        raise TypeError(f"matmul: cannot take this array of {array.dtype}: {error}") from None


class _Exported:
    """An array as an argument for the library."""

    def __init__(self, array: Any, framework: NumPy) -> None:
        # A framework exports only from the current GPU.
        with framework.on_device_of(array):
            self.array = framework.prepared(array)
            bits = framework.bits_of_bfloat16(self.array)
            unordered = None if framework.stream(array) is None else -1  # we use its own stream
            self._capsule = _capsule_of(self.array if bits is None else bits, unordered)
        name = _capsule_name(self._capsule)
        tensor = _capsule_pointer(self._capsule, name) + _TENSOR_OFFSETS[name]
        if bits is not None:
            ctypes.c_uint8.from_address(tensor + _TYPE_CODE_OFFSET).value = _BFLOAT
        self._as_parameter_ = ctypes.c_void_p(tensor)


def matmul(a: Array, b: Array, out: Array | None = None) -> Array:
    """`a @ b` for NumPy, PyTorch or CuPy arrays, with NumPy's rules for vectors and batches.

    The arrays share one floating-point or complex type, and one device. On a GPU, the product is
    queued on the framework's current stream. Raises TypeError for a wrong type, and ValueError for
    a wrong shape or device, or where PyTorch would have to record the product.
    """
    framework = framework_of(a, b) if out is None else framework_of(a, b, out)
    result: Array = framework.outside_compiler(_multiply)(framework, a, b, out)
    return result


def _multiply(framework: NumPy, a: Any, b: Any, out: Any) -> Any:
    if not getattr(getattr(out, "flags", None), "writeable", True):
        raise ValueError("matmul: out is read-only")
    left, right = _Exported(a, framework), _Exported(b, framework)
    result = None if out is None else _Exported(out, framework)
    needs = _Needs()
    call("matmul_needs", left, right, result, ctypes.byref(needs))
    with framework.on_device_of(a):
        if needs.copy_of_a:
            left = _Exported(framework.dense(left.array), framework)
        if needs.copy_of_b:
            right = _Exported(framework.dense(right.array), framework)
        if needs.new_result or result is None:
            shape = tuple(needs.shape[: needs.dimensions])
            result = _Exported(framework.empty(shape, left.array), framework)
        call("matmul", left, right, result, ctypes.c_void_p(framework.stream(a)))

        if out is None:
            is_scalar = needs.dimensions == 0 and type(framework) is NumPy
            return result.array[()] if is_scalar else result.array
        if result.array is out:
            framework.changed(out)
        else:
            framework.assign(out, result.array)
        return out
