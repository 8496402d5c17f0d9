#!/usr/bin/env bash
# Lints every shell script. Outside CI, a machine without ShellCheck skips this and says so.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! command -v shellcheck >/dev/null && [ -z "${CI:-}" ]; then
    echo "skipped: shell scripts were not linted, because shellcheck is not installed" >&2
    exit 0
fi
git grep -lzE '^#!/(usr/bin/env |bin/)(ba)?sh' -- ':!*.md' ':!*.rs' | xargs -0 shellcheck
