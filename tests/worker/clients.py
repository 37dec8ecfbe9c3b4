"""NumPy programs that CUDA's start in their own process would harm: clients.py PROGRAM"""

import ctypes
import os
import subprocess
import sys
import time

import numpy as np

last_kernel = ctypes.CDLL(None).fastgemm_last_kernel
last_kernel.restype = ctypes.c_char_p


def seconds_for(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def multiply_until_on_gpu(a):
    b = a.copy()
    end = time.perf_counter() + 20
    while True:
        a @ b
        if last_kernel() != b"host":
            return
        assert time.perf_counter() < end, "no product reached the GPU"


def uniform(side, dtype=np.float64):
    return np.random.default_rng(1).random((side, side)).astype(dtype)


def count_gpus():
    driver, count = ctypes.CDLL("libcuda.so.1"), ctypes.c_int()
    driver.cuInit(0)
    driver.cuDeviceGetCount(ctypes.byref(count))
    return count.value


def forked_child():
    multiply_until_on_gpu(uniform(3000))
    if os.fork() == 0:
        import torch

        os._exit(int(torch.ones(4, device="cuda").sum().item() != 4))
    assert os.wait()[1] == 0


def visible_devices():
    multiply_until_on_gpu(uniform(3000))
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    assert count_gpus() == 0


def memory_goes_back():
    def mebibytes_used():
        query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
        return int(subprocess.run(query, capture_output=True, check=True).stdout.split()[0])

    before = mebibytes_used()
    multiply_until_on_gpu(uniform(6000))
    during = mebibytes_used()
    time.sleep(1.7)
    after = mebibytes_used()
    print(before, during, after)
    assert during > before + 500 and after <= before


def with_cuda():
    import torch

    x = torch.randn(16384, 16384, device="cuda")
    x.sin_()
    torch.cuda.synchronize()
    a, b, kernels = uniform(5000, np.float32), uniform(5000, np.float32), []
    for _ in range(5):
        kernels.append((seconds_for(lambda: a @ b), last_kernel()))
    print(kernels)
    assert b"host" not in [kernel for _, kernel in kernels[1:]]

    # Its kernels are not loaded yet, and the driver loads none while the GPU is busy.
    z, w = uniform(2000, np.complex64), uniform(2000, np.complex64)
    torch.cuda._sleep(5 * 10**9)
    behind = [seconds_for(lambda: z @ w) for _ in range(4)]
    assert not torch.cuda.current_stream().query()
    print(behind)
    assert max(behind) < 0.5
    torch.cuda.synchronize()
    multiply_until_on_gpu(z)


def keeps_its_threads():
    from threadpoolctl import threadpool_info

    before = threadpool_info()
    multiply_until_on_gpu(uniform(6000))
    assert threadpool_info() == before


def as_its_blas():
    from threadpoolctl import threadpool_limits

    def busy_cores():
        start, used = time.perf_counter(), time.process_time()
        for _ in range(40):
            a @ b
        return (time.process_time() - used) / (time.perf_counter() - start)

    a, b = uniform(2500), uniform(2500)
    with threadpool_limits(1):
        multiply_until_on_gpu(a)
        time.sleep(0.3)  # OpenBLAS's threads spin at first
        cores = busy_cores()
    print(cores)
    assert cores < 1.5 and last_kernel() != b"host"

    huge = np.full((4000, 4000), 1e30, np.float32)
    multiply_until_on_gpu(uniform(4000, np.float32))
    with np.errstate(over="raise"):
        try:
            huge @ huge.copy()
        except FloatingPointError:
            assert last_kernel() != b"host"
        else:
            sys.exit("no overflow was raised")


if __name__ == "__main__":
    globals()[sys.argv[1]]()
