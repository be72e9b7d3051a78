"""ptxas accepts a dense, a sparse and an ODE kernel for every architecture."""

# RUN: %python %s %examples

import subprocess
import sys

import ptxas

ARCHITECTURES = [75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121]
EXAMPLES = {
    "adam": ["--type", "w,m,v,g=bf16[N]"],
    "descend": ["--type", "U=f16[R,C]", "--type", "G=csr<f16>[R,C]"],
    "lorenz": ["--type", "rho=f64[N]"],
}

known = subprocess.check_output(["ptxas", "--help"], text=True)
names = [f"sm_{number}" for number in ARCHITECTURES if f"'sm_{number}'" in known]
assert names[0] == "sm_75"

for name in names:
    for example, types in EXAMPLES.items():
        source = f"{sys.argv[1]}/{example}.ing"
        ptx = subprocess.check_output(
            ["ingot", "compile", source, *types, "--arch", name], text=True
        )
        assert f"for '{name}'" in ptxas.assemble(ptx), (example, name)
