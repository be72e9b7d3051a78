#!/bin/sh
# Usage: expect-exit.sh STATUS COMMAND...
# Unlike LLVM's `not`, this tells one failing status from another.
expected=$1
shift
"$@"
actual=$?
if [ "$actual" != "$expected" ]; then
  echo "$1 exited with status $actual, not $expected" >&2
  exit 1
fi
