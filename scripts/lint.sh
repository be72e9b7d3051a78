#!/usr/bin/env bash
# Usage: lint.sh check BUILD_DIR [PATH...] | lint.sh fix
# ./dev lint and ./dev format run this with the tools on PATH.
set -euo pipefail

paths=()
for path in "${@:3}"; do
  paths+=("$(realpath -e "$path")")
done
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# The files, committed or new, that are under the paths, if there are any.
listing=$(git ls-files --cached --others --exclude-standard -- "${paths[@]}")

# Prints those of them that match a regular expression.
sources() {
  local file
  while read -r file; do
    [[ ! $file =~ $1 || ! -f $file ]] || echo "$file"
  done <<<"$listing"
}

# Runs a command on the files that match a regular expression, if any do.
on() {
  sources "$1" | xargs -d '\n' --no-run-if-empty "${@:2}"
}

clang_format=$(command -v clang-format-22 || command -v clang-format)
clang_tidy=$(command -v clang-tidy-22 || command -v clang-tidy)
c_family='\.(c|cpp|cu|h|hpp)$'
python='\.py$'

if [[ $1 == fix ]]; then
  on "$c_family" "$clang_format" -i
  ruff check --quiet --select I --fix
  ruff format --quiet
  exit
fi
build=$2

# Prints a source that includes a header, perhaps through other headers.
find_includer() {
  local name=${1#runtime/include/} own=${1%.*}.cpp found
  found=$(git grep --untracked -lE "^#include [\"<]$name[\">]" -- '*.cpp' '*.h') ||
    return 0
  grep -Fx "$own" <<<"$found" || grep -m 1 '\.cpp$' <<<"$found" ||
    find_includer "${found%%$'\n'*}"
}

# Headers are checked through the files that include them.
tidy() {
  local header
  {
    sources '\.(c|cpp)$'
    sources '\.(h|hpp)$' | while read -r header; do find_includer "$header"; done
  } | sort -u |
    xargs -d '\n' --no-run-if-empty -n 1 -P "$(nproc)" "$clang_tidy" -p "$build" \
      --quiet --load "$build/lib/libingot-tidy-plugin.so"
}

check_types() {
  sources "$python" | sed '/^test\//d' | xargs -d '\n' --no-run-if-empty mypy
}

# Runs every check even after one fails, so that one run shows all the faults.
failed=()
step() {
  echo "lint: $1" >&2
  "${@:2}" || failed+=("$1")
}

step clang-format on "$c_family" "$clang_format" --dry-run --Werror
step layering on '\.(c|cpp|h|hpp|td)$' python3 scripts/layering.py
step "ruff check" on "$python" ruff check --quiet
step "ruff format" on "$python" ruff format --quiet --diff
step mypy check_types
step clang-tidy tidy

for name in "${failed[@]}"; do
  echo "lint: $name failed" >&2
done
((${#failed[@]} == 0))
