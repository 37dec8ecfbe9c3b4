"""Ordinary PyTorch and CuPy programs that know nothing of fastgemm, for real_programs.py.

Each function sets one up and returns its step. Models are trained a little first, since at their
random start the data is too kind.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import nn
from torch.nn import functional

Step = Callable[[], object]


def trained(parameters: Any, loss: Callable[[], Any], steps: int, rate: float) -> Step:
    optimiser = torch.optim.AdamW(parameters, rate)

    def step() -> None:
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()

    for _ in range(steps):
        step()
    return step


def attention_by_bmm(q: Any, k: Any, v: Any) -> Any:
    future = torch.ones(q.shape[-2], q.shape[-2], dtype=torch.bool, device=q.device).triu(1)
    return (q @ k.mT / 8).masked_fill(future, -torch.inf).softmax(-1) @ v


def gpt2(by_bmm: bool = False, bfloat16: bool = False, tf32: bool = False) -> Step:
    """Six layers of width 768, on 8 x 1024 tokens that follow Zipf's law and often repeat."""
    torch.backends.cuda.matmul.allow_tf32 = tf32
    words, width, heads, length = 50257, 768, 12, 1024
    sizes = [(width, 3 * width), (width, width), (width, 4 * width), (4 * width, width)]
    layers = [
        nn.ModuleList([nn.LayerNorm(width), nn.LayerNorm(width), *(nn.Linear(*s) for s in sizes)])
        for _ in range(6)
    ]
    embedding, places, norm = (
        nn.Embedding(words, width),
        nn.Embedding(length, width),
        nn.LayerNorm(width),
    )
    model = nn.ModuleList([embedding, places, norm, *layers]).cuda()
    for table in (embedding, places):
        nn.init.normal_(table.weight, std=0.02)
    attend = (
        attention_by_bmm
        if by_bmm
        else partial(functional.scaled_dot_product_attention, is_causal=True)
    )

    def loss() -> Any:
        tokens = (words ** torch.rand(8, length + 1, device="cuda")).long() - 1
        tokens[:, 1::2] = (tokens[:, :-1:2] * 7 + 1) % words
        with torch.autocast("cuda", torch.bfloat16, enabled=bfloat16):
            x = embedding(tokens[:, :-1]) + places.weight
            for first_norm, second_norm, qkv, merge, up, down in layers:
                q, k, v = qkv(first_norm(x)).view(8, length, 3, heads, -1).permute(2, 0, 3, 1, 4)
                x = x + merge(attend(q, k, v).transpose(1, 2).flatten(2))
                x = x + down(functional.gelu(up(second_norm(x))))
            logits = functional.linear(norm(x), embedding.weight)
            return functional.cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten())

    return trained(model.parameters(), loss, 20, 6e-4)


def llama() -> Step:
    """A fine-tune of four layers of width 2048, on 4 x 1024 tokens out of 128,256."""
    words, width, heads, length = 128_256, 2048, 32, 1024
    sizes = [(width, 3 * width), (width, width), (width, 8 * width), (4 * width, width)]
    with torch.device("cuda"):
        layers = [nn.ModuleList([nn.Linear(*s, bias=False) for s in sizes]) for _ in range(4)]
        embedding = nn.Embedding(words, width)
    nn.init.normal_(embedding.weight, std=0.02)
    norm = partial(functional.rms_norm, normalized_shape=[width])

    def loss() -> Any:
        tokens = (words ** torch.rand(4, length + 1, device="cuda")).long() - 1
        x = embedding(tokens[:, :-1])
        for qkv, merge, up, down in layers:
            q, k, v = qkv(norm(x)).view(4, length, 3, heads, -1).permute(2, 0, 3, 1, 4)
            attended = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
            x = x + merge(attended.transpose(1, 2).flatten(2))
            gate, value = up(norm(x)).chunk(2, -1)
            x = x + down(functional.silu(gate) * value)
        logits = functional.linear(norm(x), embedding.weight)
        return functional.cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten())

    return trained(nn.ModuleList([embedding, *layers]).parameters(), loss, 5, 1e-4)


def mlp(sizes: tuple[int, ...] = (1024, 4096, 4096, 1000), batch: int = 16384) -> Step:
    """A classifier that has learnt its examples, so that most of its gradients are tiny."""
    model = nn.Sequential()
    for pair in zip(sizes, sizes[1:], strict=False):
        model.extend([nn.Linear(*pair), nn.ReLU()])
    model = model[:-1].cuda()
    labels = torch.randint(sizes[-1], (batch,), device="cuda")
    x = torch.randn(sizes[-1], sizes[0], device="cuda")[labels]
    x += 2 * torch.randn_like(x)
    return trained(model.parameters(), lambda: functional.cross_entropy(model(x), labels), 40, 1e-3)


def vit() -> Step:
    from torchvision.models import vit_l_16

    with torch.device("cuda"):
        model, images = vit_l_16().eval(), torch.randn(64, 3, 224, 224)
    step: Step = torch.inference_mode()(lambda: model(images))
    return step


def solve() -> Step:
    a, b = torch.randn(16384, 16384, device="cuda"), torch.randn(16384, 1, device="cuda")
    return lambda: torch.linalg.solve(a, b)


def cupy_square() -> Step:
    import cupy

    a = cupy.from_dlpack(torch.randn(8192, 8192, device="cuda"))
    return lambda: a @ a


def kernel_matrices(size: int) -> Step:
    points = torch.randn(size, 8, device="cuda")
    kernel = (-2 * torch.cdist(points, points) ** 2).exp()
    return lambda: kernel @ kernel


def graph_walks(size: int) -> Step:
    edges = (torch.rand(size, size, device="cuda") < 8 / size) + torch.eye(size, device="cuda")
    walk = edges / edges.sum(1, keepdim=True)
    return lambda: torch.linalg.matrix_power(walk, 8)


PROGRAMS: dict[str, Callable[[], Step]] = {
    "gpt2": gpt2,
    "gpt2_bmm": partial(gpt2, by_bmm=True),
    "llama": llama,
    "mlp": mlp,
    "vit": vit,
    "solve": solve,
    "cupy": cupy_square,
    "gpt2_bfloat16": partial(gpt2, bfloat16=True),
    "gpt2_tf32": partial(gpt2, tf32=True),
    "medium_mlp": partial(mlp, (784, 1024, 1024, 10), 512),
    "tiny_mlp": partial(mlp, (64, 64, 64, 10), 32),
    **{f"kernels_{size}": partial(kernel_matrices, size) for size in (640, 1280, 4096)},
    **{f"graphs_{size}": partial(graph_walks, size) for size in (640, 1280, 4096)},
}
