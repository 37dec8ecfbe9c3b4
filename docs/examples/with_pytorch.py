"""Tensors that stay on the GPU, multiplied on PyTorch's current stream."""

import ctypes
from ctypes import c_char_p, c_float, c_int, c_int64, c_size_t, c_void_p

import torch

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
with torch.cuda.stream(torch.cuda.Stream()):
    a = torch.randn(m, k, device="cuda")
    b = torch.randn(k, n, device="cuda")
    c = torch.empty(m, n, device="cuda")

    options = Options(ctypes.sizeof(Options), torch.cuda.current_stream().cuda_stream)
    operands = (1, a.data_ptr(), k, b.data_ptr(), n, 0, c.data_ptr(), n)
    if sgemm(ROW_MAJOR, NO_TRANS, NO_TRANS, m, n, k, *operands, ctypes.byref(options)) != 0:
        raise RuntimeError(fastgemm.fastgemm_last_error().decode())

    torch.testing.assert_close(c.double(), a.double() @ b.double(), rtol=0, atol=1e-3)
print("agrees with PyTorch")
