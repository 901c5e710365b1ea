#!/bin/sh
# Usage: run-suites.sh LOG_FOLDER COMMAND...
# Runs the commands, $JOBS at a time, and adds up what cmocka and gpuops-sim report.
set -eu

# Prints "PASSED FAILED SKIPPED" for some logs.
count() {
    awk '/^\[ +OK \]/ { passed++ }
         /^\[  FAILED  \] [0-9]+ test/ { failed += $4 }
         /^\[  SKIPPED \] [0-9]+ test/ { skipped += $4 }
         /^[0-9]+ passed, [0-9]+ failed/ { passed += $1; failed += $3; skipped += $5 }
         END { print passed + 0, failed + 0, skipped + 0 }' "$@"
}

run_one() {
    log=$1/$(printf %s "${2##*/}" | tr -c 'A-Za-z0-9_' -).log
    start=$(date +%s) verdict=ok
    timeout "${SUITE_SECONDS:-900}" sh -c "$2" > "$log" 2>&1 < /dev/null || verdict=FAILED
    count "$log" > "$log.count"
    read -r passed failed skipped < "$log.count"
    # A crash, a leak or a suite that ran nothing fails without any test having failed.
    [ $((passed + skipped)) -gt 0 ] || verdict=FAILED
    [ $verdict = ok ] || [ "$failed" -gt 0 ] || failed=1
    echo "$passed $failed $skipped" > "$log.count"
    [ $verdict = ok ] || grep -Ev '^\[ +OK \]' "$log" || true
    [ $verdict != ok ] || grep -E '^\[  SKIPPED \] [a-z]' "$log" | sort -u
    printf '%-6s %4d s %4d passed  %s\n' $verdict $(($(date +%s) - start)) "$passed" "${2##*/}"
}

if [ "$1" = --one ]; then
    run_one "$2" "$3"
    exit 0
fi

logs=$1
shift
mkdir -p "$logs"
rm -f "$logs"/*.log "$logs"/*.count
printf '%s\0' "$@" | xargs -0 -n 1 -P "${JOBS:-2}" "$0" --one "$logs"
awk '{ passed += $1; failed += $2; skipped += $3 }
     END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped; exit failed > 0 }' \
    "$logs"/*.count
