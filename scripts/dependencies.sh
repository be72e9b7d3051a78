# Sourced by ./dev. Each need_* function installs what is missing, and is quick
# and silent otherwise. Only apt's packages go outside .deps/.

deps=$root/.deps
venv=$deps/venv
conda_prefix=$deps/conda
cmake_options=()

# Ingot is built with Clang, but pip and other CMake projects look for `c++`.
apt_toolchain=(
  libmlir-22-dev mlir-22-tools llvm-22-dev llvm-22-tools clang-22 lld-22
  cmake ninja-build ccache g++ python3-dev python3-venv
  libboost-context-dev libcli11-dev libfast-float-dev libgmock-dev libgtest-dev
  libopenmpi-dev libzip-dev libzstd-dev zlib1g-dev
)
conda_toolchain=(
  mlir=22.1 llvmdev=22.1 clangxx=22.1 clangdev=22.1 clang-tools=22.1 lld=22.1
  compiler-rt=22.1
  cmake ninja ccache python=3.12 pip patchelf xz
  libboost-devel cli11 fast_float gtest libxml2-devel libzip openmpi zstd zlib
)
# NVIDIA's own wheel, which holds both libdevice and ptxas.
cuda_wheel=nvidia-cuda-nvcc-cu12==12.9.86

say() { echo "dev: $*" >&2; }

die() {
  say "error: $*"
  exit 1
}

have() { command -v "$1" >/dev/null; }

uses_conda() { [[ -d $conda_prefix/lib/cmake/mlir ]]; }

apt_get() {
  local command=(env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@")
  if ((EUID != 0)); then
    have sudo || die "sudo is missing; as root, run: apt-get $*"
    command=(sudo "${command[@]}")
  fi
  "${command[@]}" >&2
}

update_apt_once() {
  [[ -z ${apt_updated:-} ]] || return 0
  apt_updated=1
  # One unreachable source should not stop an install from the others.
  apt_get update || say "apt-get update failed; using the lists at hand"
}

missing_packages() {
  local installed package
  installed=$(dpkg-query -W -f ' ${Package}=${db:Status-Status} ' "$@" 2>/dev/null) || true
  for package; do
    [[ $installed == *" $package=installed "* ]] || echo "$package"
  done
}

# Takes apt's names. The conda environment holds everything from the start.
need_packages() {
  ! uses_conda || return 0
  local missing
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  update_apt_once
  apt_get install -y --no-install-recommends "${missing[@]}"
}

apt_has_llvm() {
  have apt-get || return 1
  [[ -n $(missing_packages libmlir-22-dev) ]] || return 0
  if ((EUID == 0)) || have sudo; then
    update_apt_once
  fi
  apt-cache show libmlir-22-dev >/dev/null 2>&1
}

create_conda_environment() {
  local conda advice="Install micromamba or conda and run this again."
  for conda in micromamba mamba conda; do
    have "$conda" || continue
    say "apt has no LLVM 22; installing it from conda-forge into $conda_prefix"
    "$conda" create -y -p "$conda_prefix" --override-channels -c conda-forge \
      "${conda_toolchain[@]}" >&2 && return
    rm -rf "$conda_prefix"
    advice="Mend the fault that $conda reports above and run this again."
    break
  done
  die "Ingot needs LLVM and MLIR 22, which apt does not offer here.
$advice
Or install your system's equivalents of these Debian packages, and use CMake:
  ${apt_toolchain[*]}
  cmake -B build -G Ninja -DMLIR_DIR=LLVM_PREFIX/lib/cmake/mlir && ninja -C build"
}

need_toolchain() {
  uses_conda || apt_has_llvm || create_conda_environment
  if uses_conda; then
    export PATH=$conda_prefix/bin:$PATH
    cmake_options+=("-DCMAKE_PREFIX_PATH=$conda_prefix"
      "-DMLIR_DIR=$conda_prefix/lib/cmake/mlir"
      "-DCMAKE_BUILD_RPATH=$conda_prefix/lib" -DBoost_USE_STATIC_LIBS=OFF
      -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++)
  else
    need_packages "${apt_toolchain[@]}"
    cmake_options+=(-DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22)
  fi
}

pip_install() {
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  "$venv/bin/python" -m pip install -q --disable-pip-version-check "$@" >&2
}

# Takes a requirements file. A copy in the venv records that it is installed.
need_python() {
  local record=$venv/${1//\//-}
  ! cmp -s "$root/$1" "$record" || return 0
  say "installing the Python packages of $1 into $venv"
  pip_install -r "$root/$1"
  cp "$root/$1" "$record"
}

need_linters() {
  need_packages clang-format-22 clang-tidy-22 git
  need_python scripts/requirements.txt
  export PATH=$venv/bin:$PATH
}

fetch_cuda_wheel() {
  [[ ! -d $deps/cuda ]] || return 0
  say "no CUDA Toolkit found; fetching $cuda_wheel into $deps/cuda"
  local scratch=$deps/cuda.partial
  rm -rf "$scratch"
  pip_install --no-deps --target "$scratch" "$cuda_wheel"
  rm -r "$scratch"/nvidia/cuda_nvcc/nvvm/lib64
  mv "$scratch/nvidia/cuda_nvcc" "$deps/cuda"
  rm -r "$scratch"
}

need_libdevice() {
  local toolkit file
  for toolkit in "${CUDA_HOME:-}" "${CUDA_PATH:-}" /usr/local/cuda /opt/cuda \
    /usr/lib/cuda; do
    file=$toolkit/nvvm/libdevice/libdevice.10.bc
    [[ ! -f $file ]] || break
  done
  if [[ ! -f $file ]]; then
    fetch_cuda_wheel
    file=$deps/cuda/nvvm/libdevice/libdevice.10.bc
  fi
  cmake_options+=("-DINGOT_LIBDEVICE=$file")
}

# The tests look in these same places.
need_ptxas() {
  have ptxas || [[ -x /usr/local/cuda/bin/ptxas ]] || fetch_cuda_wheel
}
