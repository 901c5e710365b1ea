#!/bin/sh
# Runs window, rfft, abs2, scan on the best device present, checks it, and times it fused and not.
# Usage: demo.sh [GPUOPS-SIM]. GPUOPS_DEVICE chooses the device, and BATCH the number of rows.
set -eu

examples=$(dirname "$0")
sim=${1:-$examples/../build/gpuops-sim}
graph=$examples/energy.json
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' HUP INT TERM

echo "Devices:"
"$sim" devices > "$scratch/devices"
cat "$scratch/devices"
device=$(awk '$1 == "*" { print $2 }' "$scratch/devices")
batch=${BATCH:-16384}
if [ "$device" = cpu ]; then
    batch=${BATCH:-2048}
    if [ -z "${GPUOPS_DEVICE:-}" ] && grep -q ' opencl:0 ' "$scratch/devices"; then
        device=opencl:0
        echo "No GPU: using opencl:0, which runs the same kernels but says little of their speed."
    fi
fi
export GPUOPS_DEVICE="$device"

"$sim" run "$examples/signal.json" --device cpu --dim "batch=$batch" \
    -o "x=$scratch/x.npy" -o "window=$scratch/window.npy"
set -- "$graph" -i "x=$scratch/x.npy" -i "window=$scratch/window.npy"

printf '\nWindow, rfft, abs2 and scan over %s rows of 1024, on %s:\n' "$batch" "$device"
"$sim" run "$@" --check

echo
"$sim" explain "$graph" --dim "batch=$batch"

printf '\n%-8s %9s %14s %16s\n' "" launches "device time" "against a copy"
for mode in fused unfused; do
    [ $mode = fused ] || set -- "$@" --no-fuse
    "$sim" bench "$@" --runs 7 --json > "$scratch/figures"
    LC_ALL=C awk -F '[":,\t]+' -v mode=$mode '
        { figure[$2] = $3 }
        END { printf "%-8s %9d %11.1f us %14.2f x\n", mode, figure["launches"],
                     figure["device_microseconds"], figure["ratio_to_copy"] }' "$scratch/figures"
done
if [ "$device" = cpu ]; then
    echo "The cpu device interprets one node at a time; only CUDA and OpenCL devices fuse."
fi
