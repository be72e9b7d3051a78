#!/usr/bin/env bash
# Usage: lint.sh check BUILD_DIR | lint.sh fix
# ./dev lint and ./dev format run this with the tools on PATH.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Prints the files, committed or new, that match any of the git pathspecs.
sources() {
  git ls-files --cached --others --exclude-standard -- "$@" |
    while read -r file; do [[ ! -f $file ]] || echo "$file"; done
}

clang_format=$(command -v clang-format-22 || command -v clang-format)
clang_tidy=$(command -v clang-tidy-22 || command -v clang-tidy)
mapfile -t c_family < <(sources '*.c' '*.cpp' '*.cu' '*.h' '*.hpp')

if [[ $1 == fix ]]; then
  "$clang_format" -i "${c_family[@]}"
  ruff check --quiet --select I --fix
  ruff format --quiet
  exit
fi
build=$2

# Headers are checked through the files that include them.
tidy() {
  sources '*.c' '*.cpp' |
    xargs -d '\n' -n 1 -P "$(nproc)" "$clang_tidy" -p "$build" --quiet
}

check_types() {
  sources '*.py' ':!test/' | xargs -d '\n' --no-run-if-empty mypy
}

# Runs every check even after one fails, so that one run shows all the faults.
failed=()
step() {
  echo "lint: $1" >&2
  "${@:2}" || failed+=("$1")
}

step clang-format "$clang_format" --dry-run --Werror "${c_family[@]}"
step "ruff check" ruff check --quiet
step "ruff format" ruff format --quiet --diff
step mypy check_types
step clang-tidy tidy

for name in "${failed[@]}"; do
  echo "lint: $name failed" >&2
done
((${#failed[@]} == 0))
