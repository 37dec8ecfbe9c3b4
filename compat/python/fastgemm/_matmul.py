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


class _Needs(ctypes.Structure):
    _fields_ = (
        ("shape", ctypes.c_int64 * 64),
        ("dimensions", ctypes.c_int),
        ("copy_of_a", ctypes.c_bool),
        ("copy_of_b", ctypes.c_bool),
        ("new_result", ctypes.c_bool),
    )


class _Exported:
    """An array as an argument for the library."""

    def __init__(self, array: Any, stream: int | None) -> None:
        self.array = array
        unordered = None if stream is None else -1  # we use the array's own stream
        try:
            try:
                self._capsule = array.__dlpack__(stream=unordered, max_version=(1, 0))
            except TypeError:  # a framework from before DLPack 1.0
                self._capsule = array.__dlpack__(stream=unordered)
        except BufferError as error:
            raise TypeError(f"matmul: cannot take this array of {array.dtype}: {error}") from None
        name = _capsule_name(self._capsule)
        self._as_parameter_ = ctypes.c_void_p(
            _capsule_pointer(self._capsule, name) + _TENSOR_OFFSETS[name]
        )


def matmul(a: Array, b: Array, out: Array | None = None) -> Array:
    """`a @ b` for NumPy, PyTorch or CuPy arrays, with NumPy's rules for vectors and batches.

    The arrays share one floating-point or complex type, and one device. On a card, the product is
    queued on the framework's current stream. Raises TypeError for a wrong type, and ValueError for
    a wrong shape or device, or for a tensor that needs gradients.
    """
    framework = framework_of(a, b) if out is None else framework_of(a, b, out)
    if not getattr(getattr(out, "flags", None), "writeable", True):
        raise ValueError("matmul: out is read-only")

    def export(array: Any) -> _Exported:
        return _Exported(framework.prepared(array), framework.stream(array))

    left, right = export(a), export(b)
    result = None if out is None else export(out)
    needs = _Needs()
    call("matmul_needs", left, right, result, ctypes.byref(needs))
    if needs.copy_of_a:
        left = export(framework.dense(left.array))
    if needs.copy_of_b:
        right = export(framework.dense(right.array))
    if needs.new_result or result is None:
        result = export(framework.empty(tuple(needs.shape[: needs.dimensions]), left.array))
    call("matmul", left, right, result, ctypes.c_void_p(framework.stream(a)))

    if out is None:
        is_scalar = needs.dimensions == 0 and type(framework) is NumPy
        made: Array = result.array[()] if is_scalar else result.array
        return made
    if result.array is out:
        framework.changed(out)
    else:
        framework.assign(out, result.array)
    return out
