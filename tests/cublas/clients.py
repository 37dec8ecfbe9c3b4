"""PyTorch and CuPy programs for `fastgemm run`. Each asserts its results, and who served it."""

import ctypes
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import torch
from torch import nn
from torch.nn import functional

last_kernel = ctypes.CDLL(None).fastgemm_last_kernel
last_kernel.restype = ctypes.c_char_p


def was_served():
    return last_kernel() not in (b"cublas", b"")


def integers(*shape, dtype=torch.float32):
    return torch.randint(-4, 5, shape, device="cuda").to(dtype)


def check(result, exact, served=True, tolerance=0):
    """`exact` is called only now, since it calls cuBLAS too."""
    assert was_served() == served, last_kernel()
    expected = exact().to(result.dtype)
    torch.testing.assert_close(result, expected, rtol=tolerance, atol=tolerance)


def product(a, b):
    return lambda: a.double() @ b.double()


def layers():
    x, weights, bias = integers(2048, 1024), integers(1536, 1024), integers(1536)
    check(x @ weights.T, product(x, weights.T))

    def linear():
        return x.double() @ weights.double().T + bias

    check(functional.linear(x, weights, bias), linear)
    check(torch._addmm_activation(bias, x, weights.T), lambda: linear().relu())
    check(
        torch._addmm_activation(bias, x / 64, weights.T, use_gelu=True),
        lambda: functional.gelu((linear() - bias) / 64 + bias, approximate="tanh"),
        tolerance=1e-6,
    )
    q, k = integers(48, 512, 256), integers(48, 512, 256)
    check(q @ k.mT, product(q, k.mT))
    odd = integers(4097, 1025, dtype=torch.float16) / 4
    check(odd @ odd.T, product(odd, odd.T))


def what_programs_assume():
    x = torch.randn(512, 4096, device="cuda")
    covariance = x @ x.T
    assert was_served() and torch.equal(covariance, covariance.T)
    torch.distributions.MultivariateNormal(x[:, 0], covariance)
    y = torch.randn(6, 2048, 1000, device="cuda")
    grams = y.mT @ y
    assert was_served() and torch.equal(grams, grams.mT)
    grams = torch.baddbmm(grams, y.mT, y, beta=0.9, alpha=0.1)
    assert was_served() and torch.equal(grams, grams.mT)
    z = torch.randn(2048, 2048, device="cuda", dtype=torch.complex64)
    gram = z @ z.mH
    assert was_served() and torch.equal(gram, gram.mH)

    identity = torch.eye(4096, device="cuda")
    steps = torch.arange(4096, device="cuda")[:, None].expand(4096, 4096)
    large_in_odd_rows = torch.randint_like(identity, 100) + steps % 2 * 1e7
    for sign, b in ((-1, (300 + 0.001 * steps).contiguous()), (1, large_in_odd_rows)):
        a = identity + sign * identity.roll(1, 1)
        check(a @ b, product(a, b))
        check(b.T @ a.T, product(b.T, a.T))

    rows = torch.randn(8192, device="cuda").repeat(700, 1) @ torch.randn(8192, 520, device="cuda")
    assert was_served() and torch.equal(rows, rows[:1].expand_as(rows))


def doubles():
    """Whole numbers whose products need more than FP32, checked by a vector on the CPU."""

    def check_by_vector(result, a, b, bias=0):
        assert last_kernel().startswith(b"residues"), last_kernel()
        x = integers(b.shape[1], dtype=b.dtype).cpu()
        added = (bias * x.cuda()).sum().cpu()
        assert torch.equal(result.cpu() @ x, a.cpu() @ (b.cpu() @ x) + added)

    a, b = (torch.randint(-9999, 10000, (6144, 6144), device="cuda").double() for _ in range(2))
    check_by_vector(a @ b, a, b)
    bias = b[0].clone()
    check_by_vector(functional.linear(a, b, bias), a, b.T, bias)
    z = torch.complex(a[:3000, :2500], b[:3000, :2500])
    check_by_vector(z @ z.flip(0).mH, z, z.flip(0).mH)
    check(a[:512] @ b[:, :512], lambda: (a[:512].cpu() @ b[:, :512].cpu()).cuda(), served=False)


def doubles_in_a_graph():
    """The guard runs on the GPU, so a replay follows the data, and has a plain call's bits."""
    a, b = (torch.randn(6144, 6144, device="cuda", dtype=torch.float64) for _ in range(2))
    a @ b
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        c = a @ b
    assert last_kernel().startswith(b"residues"), last_kernel()
    graph.replay()
    assert torch.equal(c, a @ b)
    a.copy_(torch.eye(6144))
    graph.replay()
    assert torch.equal(c, b)


def triangular_solves():
    """Whole numbers, which a unit triangle gives back exactly."""
    for dtype, n in (torch.float32, 4096), (torch.complex64, 3000):
        triangle = torch.randint(-1, 2, (n, n), device="cuda").tril(-1).to(dtype)
        triangle += torch.eye(n, device="cuda")
        x = integers(n, n, dtype=dtype).cuda()
        b = triangle @ x
        assert torch.equal(torch.linalg.solve_triangular(triangle, b, upper=False), x)
        assert was_served()
        assert torch.equal(
            torch.linalg.solve_triangular(triangle.T, b.T, upper=True, left=False), x.T
        )
        assert was_served()
    graph, out = torch.cuda.CUDAGraph(), torch.empty_like(b.T).T
    with torch.cuda.graph(graph):
        out.copy_(torch.linalg.solve_triangular(triangle, b, upper=False))
    graph.replay()
    assert was_served() and torch.equal(out, x)


def calls_that_cublas_keeps():
    small, half = integers(64, 64), integers(2048, 64, dtype=torch.bfloat16).sign()
    check(small @ small, product(small, small), served=False)
    check(half @ half.T, product(half, half.T), served=False)


def solve():
    a = torch.randn(8192, 8192, device="cuda")
    b = a @ torch.ones(8192, 1, device="cuda")
    x = torch.linalg.solve(a, b)
    assert (a.double() @ x.double() - b).norm() < 1e-5 * a.norm() * x.norm()


def graphs():
    """Two graphs that run at once must not share scratch memory."""
    replays = []
    for _ in range(2):
        x, weights, bias = integers(4096, 4096), integers(4096, 4096), integers(4096)
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        with torch.cuda.graph(graph):
            y, z = functional.linear(x, weights, bias), weights @ x
        assert was_served()
        replays.append((graph, stream, x, weights, bias, y, z))
    for _ in range(3):
        for _, _, x, *_ in replays:
            x.copy_(integers(4096, 4096))
        torch.cuda._sleep(2_000_000)  # holds both back, or one would end before the other began
        for _, stream, *_ in replays:
            stream.wait_stream(torch.cuda.current_stream())
        for graph, stream, *_ in replays:
            with torch.cuda.stream(stream):
                graph.replay()
        torch.cuda.synchronize()
        for _, _, x, weights, bias, y, z in replays:
            assert torch.equal(y.double(), product(x, weights.T)() + bias)
            assert torch.equal(z.double(), product(weights, x)())


def streams_and_threads():
    def work(index):
        with torch.cuda.stream(torch.cuda.Stream()):
            for _ in range(5):
                a, b = integers(1024 + 64 * index, 2048), integers(2048, 1024)
                check(a @ b, product(a, b))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


def compiled():
    model = nn.Sequential(nn.Linear(1024, 2048), nn.GELU(), nn.Linear(2048, 1024)).cuda()
    x = torch.randn(4096, 1024, device="cuda")
    fast = torch.compile(model, mode="reduce-overhead")
    with torch.no_grad():
        for _ in range(4):
            y = fast(x).clone()
        check(y, lambda: model.double()(x.double()), tolerance=1e-5)


def cupy_products():
    import cupy

    a, b = integers(3, 2048, 1024), integers(3, 1024, 1536)
    on_cupy = cupy.from_dlpack(a), cupy.from_dlpack(b)
    check(torch.from_dlpack(on_cupy[0][0] @ on_cupy[1][0]), product(a[0], b[0]))
    check(torch.from_dlpack(on_cupy[0] @ on_cupy[1]), product(a, b))
    check(torch.from_dlpack(on_cupy[0][:, None] @ on_cupy[1]), product(a[:, None], b))


MIB = 1 << 20


def hidden_mib():
    """What is taken on the GPU, but not by PyTorch's allocator."""
    free, total = torch.cuda.mem_get_info()
    return (total - free - torch.cuda.memory_reserved()) // MIB


def captured(body):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = body()
    return graph, result


def graphs_with_one_workspace():
    """PyTorch gives cuBLASLt the same workspace in every graph."""
    replays = []
    for _ in range(2):
        x, weights, bias = (
            integers(*shape, dtype=torch.bfloat16).sign()
            for shape in ((16384, 1024), (1024, 250), (250,))
        )
        expected = (product(x, weights)() + bias).bfloat16()
        torch.addmm(bias, x, weights)
        graph, y = captured(partial(torch.addmm, bias, x, weights))
        assert was_served()
        replays.append((graph, torch.cuda.Stream(), y, expected, (x, weights, bias)))
    for _ in range(50):
        torch.cuda._sleep(10**6)  # so that both are queued before either starts
        for graph, stream, *_ in replays:
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                graph.replay()
        torch.cuda.synchronize()
        assert all(torch.equal(y, expected) for _, _, y, expected, _ in replays)


def no_split_k():
    """No number of rows may send a call to another kernel than cuBLASLt chose."""
    x = torch.randn(4096, 768, device="cuda").bfloat16()
    weights = torch.randn(50257, 768, device="cuda").bfloat16()
    x @ weights.T
    assert was_served()
    backend = torch.backends.cuda.preferred_blas_library()
    torch.backends.cuda.preferred_blas_library("cublaslt")
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = (False, False)
    for count in 2, 16, 128, 1024, 4096:
        x[:count] @ weights.T
        assert not was_served()
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = True
    torch.backends.cuda.preferred_blas_library(backend)


def warmed_up():
    """Returns the hidden memory once the kernels are loaded."""
    a = torch.randn(4096, 4096, device="cuda")
    graph, _ = captured(lambda: a @ a)
    graph.replay()
    del graph
    torch.cuda.synchronize()
    time.sleep(1)
    return hidden_mib()


def memory_goes_back():
    a = torch.randn(12288, 12288, device="cuda")
    streams = [torch.cuda.Stream() for _ in range(4)]
    for stream in streams:
        with torch.cuda.stream(stream):
            a[:8] @ a[:, :8]  # cuBLAS's own memory for each stream
    before = warmed_up()
    expected = a @ a
    assert was_served()
    time.sleep(1.1)  # with no wait for the GPU, by which the driver would learn that it is done
    print("after one product", hidden_mib() - before)
    assert hidden_mib() - before <= 64
    results = []
    for stream in streams * 2:
        with torch.cuda.stream(stream):
            results.append(a @ a)
        assert was_served()
    torch.cuda.synchronize()
    print("on four streams", hidden_mib() - before)
    assert 64 < hidden_mib() - before <= 1024
    time.sleep(1)
    assert hidden_mib() - before <= 64
    assert all(torch.equal(result, expected) for result in results)


def many_graphs():
    weights, x = integers(8192, 8192), integers(1024, 8192)
    expected = product(x, weights)().float()
    for rows in range(32, 1025, 32):
        x[:rows] @ weights
    before = warmed_up()
    pool, graphs = torch.cuda.graph_pool_handle(), []
    for rows in range(32, 1025, 32):
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, pool):
            graphs.append((graph, x[:rows] @ weights))
    assert was_served()
    for graph, y in graphs:
        graph.replay()
        assert torch.equal(y, expected[: len(y)])
    print("with 32 graphs", hidden_mib() - before)
    assert hidden_mib() - before <= 1024
    del graph, graphs
    time.sleep(1)
    assert hidden_mib() - before <= 64


def full_gpu():
    """The program can have all the memory that it would have had, and gets the same bits."""
    normal = torch.randn(4096, 4096, device="cuda")
    wide = normal * torch.exp(12 * torch.randn(4096, 4096, device="cuda").clamp(-3, 3))
    cases = [(normal, normal), (wide, normal.T), (normal.cfloat(), normal.T * (1 + 2j))]
    expected = [a @ b for a, b in cases]
    results = [torch.empty_like(each) for each in expected]
    graph, replayed = captured(lambda: normal @ normal)
    graph.replay()
    assert torch.equal(replayed, expected[0])
    torch.cuda.empty_cache()
    time.sleep(1)
    free_before = torch.cuda.mem_get_info()[0]
    for free, is_enough in (100, True), (72, True), (4, False), (4096, True):
        torch.mm(*cases[2], out=results[2])
        torch.cuda.synchronize()
        ballast = torch.empty(free_before - free * MIB, dtype=torch.uint8, device="cuda")
        for (a, b), result in zip(cases if is_enough else cases[:1], results, strict=False):
            torch.mm(a, b, out=result.zero_())
            assert was_served() or not is_enough
        del ballast
        torch.cuda.empty_cache()
        print(free, [torch.equal(*pair) for pair in zip(results, expected, strict=True)])
        assert not is_enough or all(map(torch.equal, results, expected))
        torch.testing.assert_close(results[0], expected[0], rtol=0, atol=1e-2)


def training():
    """Over 200 steps, our loss strays from cuBLAS's no more than cuBLAS's in another order."""
    cublas = ctypes.CDLL("libcublas.so." + torch.version.cuda.split(".")[0])
    handle = ctypes.c_void_p(torch.cuda.current_blas_handle())

    def losses(order):
        torch.manual_seed(1)
        x = torch.randn(8192, 1024, device="cuda")
        y = (x[:, :64] * x[:, 64:128]).argmax(1)
        sizes = [(1024, 1024), (1024, 1024), (1024, 64)]
        weights = [torch.randn(size, device="cuda") / 32 for size in sizes]
        # The same network, with its inputs, hidden units and examples renumbered.
        units, rows = order(1024), order(8192)
        x, y = x[rows][:, units], y[rows]
        weights = [w[units][:, units] for w in weights[:2]] + [weights[2][units]]
        optimiser = torch.optim.Adam([w.requires_grad_() for w in weights], 3e-4)
        history = []
        with torch.autograd.set_multithreading_enabled(False):
            for _ in range(200):
                hidden = (x @ weights[0]).relu() @ weights[1]
                is_ours = was_served()
                loss = functional.cross_entropy(hidden.relu() @ weights[2], y)
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                history.append(loss.detach())
        return torch.stack(history).double(), is_ours

    ours, is_ours = losses(torch.arange)
    assert is_ours
    # A target of all the multiprocessors changes nothing for cuBLAS, but keeps its calls from us.
    cublas.cublasSetSmCountTarget(handle, torch.cuda.get_device_properties().multi_processor_count)
    theirs, is_ours = losses(torch.arange)
    assert not is_ours

    def distance(other):
        return float((other / theirs - 1).square().mean().sqrt())

    def shuffled(seed):
        return lambda count: torch.randperm(count, generator=torch.Generator().manual_seed(seed))

    reordered = [distance(losses(shuffled(seed))[0]) for seed in range(3)]
    cublas.cublasSetSmCountTarget(handle, 0)
    print(f"loss {theirs[0]:.3f} to {theirs[-1]:.3f}; ours {distance(ours)}, others {reordered}")
    assert theirs[-1] < theirs[0] / 2
    assert distance(ours) <= 2 * max(reordered)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(name, flush=True)
        globals()[name]()
