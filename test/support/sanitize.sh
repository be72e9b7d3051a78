# Usage: sh sanitize.sh TOOL COMMAND...
# Fails if the command does, or if that tool of compute-sanitizer finds an error in it or
# in a process that it starts.
tool=$1
shift
status=$(mktemp)
trap 'rm -f "$status"' EXIT
# Tests ask for too much memory, and run commands that fail, on purpose. Told to allow
# that, the sanitizer loses the status of a command that never used the GPU.
compute-sanitizer --tool="$tool" --target-processes=all --error-exitcode=99 \
  --report-api-errors=no --check-exit-code=no --require-cuda-init=no --show-backtrace=device \
  sh -c '"$@"; echo $? >"$0"' "$status" "$@" || exit
read -r code <"$status" || exit
exit "$code"
