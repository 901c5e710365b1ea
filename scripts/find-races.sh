#!/bin/sh
# Usage: find-races.sh COMMAND...
# Runs a command with Oclgrind as its only OpenCL driver, and fails on a data race, a divergent
# barrier or an access out of bounds.
set -eu

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
echo "${OCLGRIND_DRIVER:-/usr/lib/oclgrind/liboclgrind-rt-icd.so}" > "$scratch/oclgrind.icd"

# Oclgrind cannot build two programs at once, and with one processor the library does not try.
processor=$(awk '{ print $39 }' /proc/self/stat)
# Inlining leaves behind an LLVM intrinsic that Oclgrind 21.10 cannot interpret.
export OCLGRIND_BUILD_OPTIONS=-Dalways_inline=noinline
status=0
OCL_ICD_VENDORS=$scratch GPUOPS_CACHE_DIR='' OCLGRIND_DATA_RACES=1 OCLGRIND_MAX_ERRORS=4 \
    OCLGRIND_LOCAL_MEM_SIZE=49152 taskset -c "$processor" "$@" 2> "$scratch/errors" || status=$?
sed '/^[0-9]* warnings* generated/d' "$scratch/errors" >&2
# Oclgrind only prints what it finds. Each report names the kernel on a line of its own.
! grep -Eq '^[[:space:]]*Kernel:|OCLGRIND FATAL' "$scratch/errors" || status=1
exit $status
