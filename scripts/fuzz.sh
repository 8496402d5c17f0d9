#!/usr/bin/env bash
# fuzz.sh SECONDS [TARGET...]: runs libFuzzer on each target for so long. It needs a C++ compiler.
# What it learns is kept in target/fuzz/corpus/, and what breaks a target in target/fuzz/findings/.
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=$1
shift
targets=${*:-$(sed -n 's/.*Target { name: "\([a-z]*\)".*/\1/p' tests/fuzz/src/lib.rs)}
host=$(rustc --print host-tuple)
coverage=-Cllvm-args=-sanitizer-coverage

# Naming the host keeps these flags off build scripts. The dev profile checks for overflow.
RUSTFLAGS="-Copt-level=1 -Cdebug-assertions -Cpasses=sancov-module $coverage-level=4 \
$coverage-inline-8bit-counters $coverage-pc-table $coverage-trace-compares" \
    cargo build --locked -p fuzz --example driver --features libfuzzer-sys --target "$host" \
    --target-dir target/fuzz

driver=target/fuzz/$host/debug/examples/driver
failed=0
for target in $targets; do
    corpus=target/fuzz/corpus/$target log=target/fuzz/$target.log
    mkdir -p "$corpus" target/fuzz/findings
    if FUZZ_TARGET=$target FUZZ_CORPUS=$corpus "$driver" "$corpus" \
        -max_total_time="$seconds" -timeout=20 -rss_limit_mb=1024 \
        -artifact_prefix="target/fuzz/findings/$target-" 2>"$log"; then
        echo "$target: $(tail -n 1 "$log")"
    else
        echo "$target: FAILED; see $log"
        failed=1
    fi
done
exit "$failed"
