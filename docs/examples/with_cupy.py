"""Arrays that stay on the GPU, multiplied on CuPy's current stream."""

import ctypes
from ctypes import c_char_p, c_float, c_int, c_int64, c_size_t, c_void_p

import cupy
import numpy as np

ROW_MAJOR, NO_TRANS = 101, 111


class Options(ctypes.Structure):
    """The start of fastgemm_options; fields beyond `size` keep their defaults."""

    _fields_ = [("size", c_size_t), ("stream", c_void_p)]


fastgemm = ctypes.CDLL("libfastgemm.so.0")
fastgemm.fastgemm_last_error.restype = c_char_p
matrix = (c_void_p, c_int64)
sgemm = fastgemm.fastgemm_sgemm
sgemm.argtypes = [*[c_int] * 3, *[c_int64] * 3, c_float, *matrix * 2, c_float, *matrix, c_void_p]

m, n, k = 3000, 2000, 1000
random = np.random.default_rng(0)
with cupy.cuda.Stream(non_blocking=True) as stream:
    a = cupy.asarray(random.standard_normal((m, k), np.float32))
    b = cupy.asarray(random.standard_normal((k, n), np.float32))
    c = cupy.empty((m, n), np.float32)

    options = Options(ctypes.sizeof(Options), stream.ptr)
    operands = (1, a.data.ptr, k, b.data.ptr, n, 0, c.data.ptr, n)
    if sgemm(ROW_MAJOR, NO_TRANS, NO_TRANS, m, n, k, *operands, ctypes.byref(options)) != 0:
        raise RuntimeError(fastgemm.fastgemm_last_error().decode())

    np.testing.assert_allclose(c.get(), a.get().astype(float) @ b.get(), rtol=0, atol=1e-3)
print("agrees with NumPy")
