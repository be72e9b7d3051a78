#!/usr/bin/env bash
# Usage: pack.sh BUILD_DIR PYTHON
# Writes BUILD_DIR/ingot-pack.tar.xz: the built programs, with the tests and
# benchmarks that need no compiler. PYTHON is one that has lit.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build=$1
python=$2
archive=$build/ingot-pack.tar.xz
limit_mib=30

stage=$(mktemp -d "$build/pack.XXXXXX")
trap 'rm -rf "$stage"' EXIT
pack=$stage/ingot-pack
mkdir -p "$pack"/{bin,lib,python}

# Brings every shared library that the binary uses but the C and C++ runtimes,
# which have to be the host's for its NVIDIA driver to load.
add_binary() {
  local copy=$pack/$2/${1##*/} name path
  strip -o "$copy" "$1"
  # Debian's LLVM tools name Z3 without using it.
  patchelf --remove-needed libz3.so.4 "$copy"
  patchelf --set-rpath '$ORIGIN/../lib' "$copy"
  while read -r name _ path _; do
    case $name in
    libc.so* | libm.so* | libmvec.so* | libdl.so* | libpthread.so* | librt.so*) ;;
    libstdc++.so* | libgcc_s.so* | libz3.so* | /*) ;;
    *) [[ -e $pack/lib/$name ]] || add_binary "${path%/*}/$name" lib ;;
    esac
  done < <(ldd "$1" | grep ' => /')
}

for program in "$build"/bin/{ingot,ingot-*,FileCheck,not,split-file}; do
  [[ ! -x $program || $program == */ingot-@(opt|mpi-*) ]] || add_binary "$program" bin
done
add_binary "$build/lib/libingot-runtime.so.0" lib
for library in libingot libingot-runtime; do
  ln -s "$library.so.0" "$pack/lib/$library.so"
done
tar -ch --exclude=__pycache__ -C "$build/python" ingot | tar -x -C "$pack/python"
patchelf --set-rpath '$ORIGIN/../../lib' "$pack"/python/ingot/_core.*.so

newest_version() {
  objdump -p "$pack"/{bin,lib}/* | grep -o "$1_[0-9.]*[0-9]" | sort -uV | tail -1
}
floor="$(newest_version GLIBC) and $(newest_version GLIBCXX)"

sources=(LICENSE NOTICE bench docs editors examples runtime/include
  test/{e2e,support,tools,lit.cfg.py,unit/lit.cfg.py})
tar -c --exclude=__pycache__ "${sources[@]}" | tar -x -C "$pack"
lit=$("$python" -c 'import lit; print(lit.__path__[0])')
tar -c --exclude=__pycache__ -C "${lit%/*}" lit | tar -x -C "$pack/python"
sed "s/@FLOOR@/$floor/" scripts/pack-run.sh >"$pack/run"
chmod +x "$pack/run"

tar -c --owner=0 --group=0 -C "$stage" ingot-pack | xz -T0 -3 >"$stage/archive"
size=$(stat -c %s "$stage/archive")
if ((size > limit_mib << 20)); then
  echo "error: the archive is $((size >> 20)) MiB; the limit is $limit_mib" >&2
  exit 1
fi
mv "$stage/archive" "$archive"
echo "$archive: $((size >> 20)) MiB; needs $floor"
