#!/bin/sh
# Usage: embed.sh MANIFEST.json... SOURCE.cl...
# Prints the C file that defines what builtin.h declares.
set -eu

echo '#include "plugin/builtin.h"'
ops='' manifests='' sources='' count=0
for path in "$@"; do
    count=$((count + 1))
    name=${path##*/}
    printf '__asm__(".pushsection .rodata\\nembedded_%d: .incbin \\"%s\\"\\n.byte 0\\n.popsection");\n' \
        "$count" "$path"
    echo "extern const char embedded_${count}[] __attribute__((visibility(\"hidden\")));"
    case $name in
    *.json)
        echo "extern const gpuops_op ${name%.json}_op;"
        ops="$ops &${name%.json}_op,"
        manifests="$manifests {\"$name\", embedded_$count},"
        ;;
    *) sources="$sources {\"$name\", embedded_$count}," ;;
    esac
done
cat <<END
static const gpuops_op *const ops[] = {$ops};
static const gpuops_source sources[] = {$sources};
const gpuops_source builtin_manifests[] = {$manifests};
const gpuops_module builtin_module = {
    sizeof builtin_module, GPUOPS_OP_ABI_MAJOR, GPUOPS_OP_ABI_MINOR,
    sizeof ops / sizeof *ops, ops, sizeof sources / sizeof *sources, sources};
END
