#!/usr/bin/env bash
# Runs Node 22 or later, which tldraw needs: the one on PATH, or else one from conda-forge.
set -euo pipefail

own=${XDG_CACHE_HOME:-$HOME/.cache}/quadboard/node
version=$(node --version 2>/dev/null || echo v0)
major=${version%%.*}
if [ "${major#v}" -ge 22 ]; then
    exec node "$@"
elif [ ! -x "$own/bin/node" ]; then
    if ! command -v micromamba >/dev/null; then
        echo "error: tldraw needs Node 22 or later. Install it, or micromamba." >&2
        exit 1
    fi
    micromamba create --yes --quiet --prefix "$own" --channel conda-forge nodejs=22 >&2
fi
exec "$own/bin/node" "$@"
