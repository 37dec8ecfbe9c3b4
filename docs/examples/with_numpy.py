"""FP16 matrices in NumPy arrays, which NumPy's own `@` multiplies without any BLAS."""

import ctypes
from ctypes import c_char_p, c_float, c_int, c_int64, c_void_p

import numpy as np

ROW_MAJOR, NO_TRANS = 101, 111

fastgemm = ctypes.CDLL("libfastgemm.so.0")
fastgemm.fastgemm_last_error.restype = c_char_p
matrix = [np.ctypeslib.ndpointer(np.float16, ndim=2, flags="C"), c_int64]
hgemm = fastgemm.fastgemm_hgemm
hgemm.argtypes = [*[c_int] * 3, *[c_int64] * 3, c_float, *matrix * 2, c_float, *matrix, c_void_p]

m, n, k = 300, 200, 100
random = np.random.default_rng(0)
a = random.standard_normal((m, k)).astype(np.float16)
b = random.standard_normal((k, n)).astype(np.float16)
c = np.empty((m, n), np.float16)

if hgemm(ROW_MAJOR, NO_TRANS, NO_TRANS, m, n, k, 1, a, k, b, n, 0, c, n, None) != 0:
    raise RuntimeError(fastgemm.fastgemm_last_error().decode())

np.testing.assert_allclose(c, a.astype(float) @ b.astype(float), rtol=1e-3, atol=1e-3)
print("agrees with NumPy")
