# RUN: %python %s %t.mlir
"""What `--emit ir` writes runs as its source does, and files of each format
version still run."""

import sys
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from harness import EXAMPLES, fails, ingot, run, same

STORED = Path(sys.argv[1])
VERSION_1 = Path(__file__).parent / "Inputs" / "version-1"
rng = np.random.default_rng(6)


def check(name, types, launches=1, /, **inputs):
    source = EXAMPLES / f"{name}.ing"
    source = source if source.exists() else VERSION_1.parent / source.name
    options = [word for text in types for word in ("--type", text)]
    STORED.write_text(ingot("compile", source, "--emit", "ir", *options))
    assert ingot("compile", STORED, "--emit", "ir") == STORED.read_text()
    expected = run(source, **inputs)
    for path in [STORED, VERSION_1 / f"{name}.mlir"]:
        got = run(path, **inputs)
        assert launches in (None, got.launches) and got.keys() == expected.keys()
        for key in expected:
            found, wanted = (
                x.toarray() if sp.issparse(x) else x for x in (got[key], expected[key])
            )
            same(found, wanted, f"{key} from {path}", ulps=4)


w, m, v, g = (rng.random(100, np.float32) + 1 for _ in range(4))
check("adam", ["w,m,v,g=f32[N]"], w=w, m=m, v=v, g=g, step=2, lr=1)
fails(STORED, "has size 99, but N is 100", w=w, m=m, v=v, g=g[1:], step=1)
U, G = rng.random((9, 8)), sp.random_array((9, 8), density=0.3, format="csc", rng=rng)
check("descend", ["U=f64[R, C]", "G=csc<f64>[R, C]"], U=U, G=G)
check("lorenz", ["rho=f64[N]"], rho=np.linspace(0, 21, 10))

check("mandelbrot", [], n=9)
A = np.diag([1.0, 2, 3]) + 1
check("conjugate_gradients", ["A=f64[N, N]", "b=f64[N]"], None, A=A, b=A[0] + 1)

links = sp.csr_array(rng.random((9, 9)) < 0.3)
check("pagerank", ["links=csr<bool>[N, N]"], None, links=links)
check(
    "sparse-ops", [], None, A=links * 1.5, U=rng.random((9, 9)), F=links.tocsc() * 2.0
)
check("sparse-product", [], None, A=links * 1.5)
check("firing_rate", [], 2, current=np.array([0.0, 9]))
check("doses", [], None, strength=np.array([200.0, 400]), patients=30)

# Sizes that have different names still broadcast.
source = "kernel k(a: f64[N], b: f64[M], out c) { c = a + b }"
STORED.write_text(ingot("compile", source, "--emit", "ir"))
for n, m in [(1, 4), (4, 1), (4, 4), (0, 1)]:
    a, b = rng.random(n), rng.random(m)
    same(run(STORED, a=a, b=b)["c"], a + b)
