#!/usr/bin/env bash
# Installs what building the page needs and the machine lacks: Rust with the wasm32 target, trunk,
# wasm-opt and wasm-bindgen. They go in the user's cache folder, so a second clone reuses them.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=${QUADBOARD_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/quadboard/tools}
export PATH=$tools/bin:$PATH:$HOME/.cargo/bin

# conda-forge's wasm32 library must match its compiler exactly, and not every release has one.
conda_rust=1.96.0
trunk_version=0.21.14
oldest_rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
bindgen_version=$(sed -n '/^name = "wasm-bindgen"$/{n;s/version = "\(.*\)"/\1/p;}' Cargo.lock)

has() { command -v "$1" >/dev/null; }
say() { echo "setup: $*" >&2; }

has_recent_rust() {
    has rustc && printf '%s\n' "$oldest_rust" "$(rustc --version | cut -d' ' -f2)" | sort -CV
}

has_wasm_target() {
    [ -d "$(rustc --print target-libdir --target wasm32-unknown-unknown)" ]
}

if ! has cc; then
    say "error: no C compiler, which SQLite and linking need."
    say "  On Debian or Ubuntu, run: sudo apt-get install build-essential"
    exit 1
fi

if has_recent_rust && has_wasm_target && has trunk; then
    :
elif has micromamba; then
    say "installing Rust $conda_rust, trunk and wasm-opt from conda-forge into $tools"
    # micromamba refuses a folder that it didn't make, such as one that holds only wasm-bindgen.
    mkdir -p "$tools/conda-meta"
    touch "$tools/conda-meta/history"
    micromamba install --yes --quiet --prefix "$tools" --channel conda-forge \
        "rust=$conda_rust" "rust-std-wasm32-unknown-unknown=$conda_rust" \
        "trunk=$trunk_version" binaryen >&2
    hash -r
elif has rustup; then
    if ! has_recent_rust; then
        say "error: Quadboard needs Rust $oldest_rust or later. Run: rustup update stable"
        exit 1
    fi
    has_wasm_target || rustup target add wasm32-unknown-unknown
    if ! has trunk; then
        # Trunk fetches wasm-opt by itself.
        say "building trunk into $tools, which takes a few minutes"
        cargo install --debug --locked trunk --version "$trunk_version" --root "$tools"
    fi
else
    say "error: found no Rust $oldest_rust with the wasm32 target, and nothing to install it with."
    say "  Install rustup (https://rustup.rs) or micromamba, then run this again."
    exit 1
fi

if [ "$(wasm-bindgen --version 2>/dev/null)" != "wasm-bindgen $bindgen_version" ]; then
    say "building wasm-bindgen $bindgen_version into $tools, which takes about two minutes"
    # Unoptimised and without debug information, since it compiles for far longer than it runs.
    CARGO_PROFILE_DEV_DEBUG=false cargo install --debug --force wasm-bindgen-cli \
        --version "$bindgen_version" --bin wasm-bindgen --root "$tools"
fi
