#!/bin/sh
# The entry point of the archive that ./dev pack writes.
set -eu

pack=$(dirname "$(readlink -f "$0")")
python=${PYTHON:-python3}
export PATH="$pack/bin:$PATH"
export PYTHONPATH="$pack/python${PYTHONPATH:+:$PYTHONPATH}"
export INGOT_BUILD_DIR="$pack"

usage() {
  cat <<'EOF'
Usage: ./run test [LIT OPTION...] [PATH...]
       ./run bench [ARGUMENT...]

Needs x86-64 Linux with @FLOOR@, and Python 3.11 with
NumPy and SciPy (PYTHON names another than python3). The tests need ptxas on
PATH or in /usr/local/cuda/bin. The GPU needs only NVIDIA's driver.
EOF
}

case ${1:-} in
test) script=test/support/run_tests.py ;;
bench) script=bench/run.py ;;
*)
  usage >&2
  exit 2
  ;;
esac
shift

if ! ingot --version >/dev/null || ! "$python" -c 'import numpy, scipy'; then
  usage >&2
  exit 1
fi
exec "$python" "$pack/$script" "$@"
