#!/bin/sh
# Builds a static archive for each platform, and their checksums, in dist/.
# Usage: dist.sh VERSION LDFLAGS OS/ARCH...
set -eu

version=$1
ldflags=$2
shift 2

cd "$(dirname -- "$0")/.."
rm -rf dist
for platform; do
	os=${platform%/*}
	arch=${platform#*/}
	name="slipway_${version}_${os}_$arch"
	mkdir -p "dist/$name"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -tags kustomize_disable_go_plugin_support \
		-ldflags "$ldflags" -o "dist/$name/" .
	cp -R README.md docs examples "dist/$name"
	mkdir -p "dist/$name/deploy"
	cp deploy/alerts.yaml "dist/$name/deploy"
	if [ "$os" = windows ]; then
		(cd dist && zip -qr "$name.zip" "$name")
	else
		tar -C dist -czf "dist/$name.tar.gz" "$name"
	fi
	rm -r "dist/$name"
done

cd dist
if command -v sha256sum >/dev/null; then
	sha256sum slipway_* >SHA256SUMS
else
	shasum -a 256 slipway_* >SHA256SUMS
fi
cat SHA256SUMS
