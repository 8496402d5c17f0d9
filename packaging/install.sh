#!/usr/bin/env bash
# install.sh BINARY PREFIX: installs the binary, its shell completions and its docs.
set -euo pipefail
binary=$1 prefix=$2 root=$(dirname "$0")/..

mkdir -p "$prefix/bin"
install -m 755 "$binary" "$prefix/bin/quadboard"

umask 022
completions() {
    mkdir -p "$(dirname "$prefix/share/$2")"
    "$binary" completions "$1" >"$prefix/share/$2"
}
completions bash bash-completion/completions/quadboard
completions zsh zsh/site-functions/_quadboard
completions fish fish/vendor_completions.d/quadboard.fish

docs=$prefix/share/doc/quadboard
mkdir -p "$docs/fonts" "$docs/packaging"
cp -R "$root"/{README.md,CHANGELOG.md,LICENSE-*,docs} "$docs"
cp "$root"/fonts/*.LICENSE.txt "$docs/fonts"
cp "$root"/packaging/quadboard.{service,env} "$docs/packaging"
