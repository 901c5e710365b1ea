#!/bin/sh
# Usage: lint-device.sh GPUOPS-SIM
# Stages compile only inside a kernel, so this runs clang-tidy on the OpenCL kernels of the graphs in
# tests/lint. A file that none of them reaches is a failure too.
set -eu

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Kernels include functions that they do not call, test their macros as constants, and join
# conditions with & so as not to branch.
checks=-misc-redundant-expression,-bugprone-branch-clone,-bugprone-macro-parentheses
checks="$checks,-clang-analyzer-*,clang-diagnostic-*"
tidy() {
    file=$1
    shift
    clang-tidy --quiet --config-file=.clang-tidy --checks="$checks" "$file" -- -x cl -cl-std=CL1.2 \
        -Wall -Wdouble-promotion -Wno-unused-function -Wno-missing-braces \
        -Wno-bitwise-instead-of-logical -Wno-constant-logical-operand -fno-caret-diagnostics "$@"
}

# clang-tidy ignores #line, so its places are translated here.
tidy_kernel() {
    tidy "$1" > "$scratch/findings" && return
    awk -v kernel="$1" '
        NR == FNR { place[FNR] = name ":" line++
                    if ($1 == "#line") { line = $2; name = $3; gsub(/"/, "", name) }
                    next }
        { split($0, field, ":")
          if (field[1] == kernel) $0 = place[field[2]] substr($0, length(field[1] field[2]) + 2)
          print }' "$1" "$scratch/findings"
    return 1
}

for graph in tests/lint/*.json; do
    "$1" explain "$graph" --device opencl --source > "$scratch/kernels"
    csplit -s -z -f "$scratch/$(basename "$graph" .json)-" -b %02d.cl "$scratch/kernels" \
        '/^\/\* Kernel [0-9]* \*\/$/' '{*}'
done

status=0
tidy tests/math_lint.cl -Iops/device -DCONTRACTION=0 -DFAST_MATH=0 || status=1
sed -n 's/^#include "\(.*\)"/\1/p' tests/math_lint.cl > "$scratch/reached"
for kernel in "$scratch"/*.cl; do
    sed -n 's/^#line 1 "\(.*\)"/\1/p' "$kernel" >> "$scratch/reached"
    tidy_kernel "$kernel" || status=1
done

for file in ops/*/*.cl; do
    grep -qxF "${file##*/}" "$scratch/reached" && continue
    echo "No graph in tests/lint uses $file: add one, so that it is linted."
    status=1
done
exit $status
