# RUN: %python %s
# REQUIRES: torch
"""The Python module, on PyTorch's tensors."""

import copy

import ingot
import torch
from harness import DEVICE, EXAMPLES
from numpy.testing import assert_raises_regex
from torch.testing import assert_close

torch.manual_seed(0)
torch.set_default_device("cuda" if DEVICE == "cuda" else "cpu")
descend = ingot.compile_file(EXAMPLES / "descend.ing", DEVICE).descend
program = ingot.compile(
    """
    kernel twice(x, out y) { y = 2 * x }
    kernel square(A, out B) { B = A @ A }
    """,
    DEVICE,
)

# Training, with an embedding's sparse gradient.
own = torch.nn.Embedding(200, 8, sparse=True)
theirs = copy.deepcopy(own)
optimiser = torch.optim.SGD(theirs.parameters(), lr=0.1)
targets = torch.randn(200, 8)
for _ in range(20):
    batch = torch.randint(200, (64,))
    for model in (own, theirs):
        model.zero_grad()
        (model(batch) - targets[batch]).square().sum().backward()
    optimiser.step()
    with torch.no_grad():
        descend(own.weight, own.weight.grad, lr=0.1)
assert_close(own.weight, theirs.weight)
with assert_raises_regex(ingot.DataError, "no_grad"):
    descend(own.weight, own.weight.grad)

# Autograd notices that a kernel has changed what it saved.
leaf, saved = torch.ones(3, requires_grad=True), torch.ones(3)
product = (leaf * saved).sum()
descend.explain(saved, leaf.detach())
assert saved._version == 0
descend(saved, leaf.detach())
with assert_raises_regex(RuntimeError, "modified by an inplace"):
    product.backward()

with assert_raises_regex(ingot.DataError, "detach"):
    program.twice(leaf)

for dtype in (torch.bfloat16, torch.float16, torch.float32, torch.int64):
    x = torch.arange(12).reshape(3, 4).to(dtype).T
    assert_close(program.twice(x), 2 * x)
assert program.twice(torch.ones(0, 3)).shape == (0, 3)

dense = torch.randn(30, 30) * (torch.rand(30, 30) < 0.2)
for A in (dense.to_sparse_csr(), dense.to_sparse_csc(), dense.to_sparse()):
    assert_close(program.square(A).to_dense(), dense @ dense)
    assert program.twice(A).layout == A.layout

if DEVICE == "cuda":
    with assert_raises_regex(ingot.DataError, "host memory"):
        program.twice(torch.ones(3, device="cpu"))
    with assert_raises_regex(ingot.DataError, "cuda:0"):
        ingot.compile("kernel k(x, out y) { y = x }", "cpu").k(dense)

    # On any other stream the kernel would run ahead of the fill.
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.zeros(1 << 20)
        program.twice(x)
        torch.cuda._sleep(10**8)
        x.fill_(1)
        assert float(program.twice(x).sum()) == 2 << 20

    torch.cuda.synchronize()
    graph, y = torch.cuda.CUDAGraph(), torch.ones_like(x)
    descend(y, x, 0.0)
    with torch.cuda.graph(graph):
        descend(y, x, 0.25)
    graph.replay()
    graph.replay()
    assert_close(y, x / 2)

    # Triton has an LLVM of its own in this process.
    assert_close(torch.compile(lambda x: 2 * x)(x), program.twice(x))
