#!/bin/sh
# Puts promtool into .tools/prometheus: the one on PATH, or else Debian's. Does nothing if it is there.
set -eu

prefix="$(CDPATH='' cd -- "$(dirname -- "$0")/../.." && pwd)/.tools/prometheus"
if [ -x "$prefix/promtool" ]; then
	exit 0
fi
rm -rf "$prefix"
mkdir -p "$prefix"

if found=$(command -v promtool); then
	ln -s "$found" "$prefix/promtool"
	exit 0
fi
if ! command -v apt-get >/dev/null; then
	echo "install.sh: promtool, which comes with Prometheus, is needed; put it on PATH" >&2
	exit 1
fi

# The package is only unpacked, since installing it would start a server. Debian 13 gave promtool one of its own.
mkdir "$prefix/package"
cd "$prefix/package"
apt-get download -qq promtool 2>/dev/null || apt-get download -qq prometheus
dpkg-deb --extract ./*.deb .
mv usr/bin/promtool ..
cd .. && rm -r package
