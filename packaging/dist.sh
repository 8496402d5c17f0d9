#!/usr/bin/env bash
# dist.sh BINARY FOLDER: packs a .tar.gz and, where dpkg-deb is installed, a .deb.
set -euo pipefail
binary=$1 out=$2 here=$(dirname "$0")
version=$("$binary" --version | cut -d' ' -f2)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
umask 022
mkdir -p "$out"

name=quadboard-$version-$(uname -m)-$(uname -s | tr '[:upper:]' '[:lower:]')
"$here/install.sh" "$binary" "$work/$name"
tar -czf "$out/$name.tar.gz" --owner=0 --group=0 --numeric-owner -C "$work" "$name"
echo "$out/$name.tar.gz"

if ! command -v dpkg-deb >/dev/null; then
    echo "skipped: no .deb was made, because dpkg-deb is not installed" >&2
    exit 0
fi
deb=$work/deb
mkdir -p "$deb/DEBIAN"
mv "$work/$name" "$deb/usr"
mv "$deb/usr/share/zsh/"{site-functions,vendor-completions}
cp "$here/../LICENSE-MIT" "$deb/usr/share/doc/quadboard/copyright"
install -D -m 644 "$here/quadboard.service" "$deb/usr/lib/systemd/system/quadboard.service"
install -D -m 644 "$here/quadboard.env" "$deb/etc/quadboard/quadboard.env"
install -m 755 "$here"/debian/* "$deb/DEBIAN"
echo /etc/quadboard/quadboard.env >"$deb/DEBIAN/conffiles"
libc=$(grep -aoE 'GLIBC_2\.[0-9]+' "$binary" | sort -V | tail -n 1)
cat >"$deb/DEBIAN/control" <<CONTROL
Package: quadboard
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: The Quadboard contributors
Installed-Size: $(du -sk "$deb" | cut -f1)
Depends: libc6 (>= ${libc#GLIBC_}), libgcc-s1, passwd
Recommends: ca-certificates, fonts-noto-core
Section: web
Priority: optional
Description: shared whiteboard for a lecture hall, a team or a campus
 One program serves the page, relays what people draw, and keeps the boards.
CONTROL
file=$out/quadboard_${version}_$(dpkg --print-architecture).deb
dpkg-deb --root-owner-group --build "$deb" "$file" >/dev/null
echo "$file"
