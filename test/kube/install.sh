#!/bin/sh
# Installs Kubernetes' control plane and etcd into .tools/kube. Does nothing if they are there.
set -eu

kubernetes=1.34.3
etcd=3.4.16

prefix="$(CDPATH='' cd -- "$(dirname -- "$0")/../.." && pwd)/.tools/kube"

# The stamp is written last, so an interrupted install starts again.
stamp="$prefix/installed-$kubernetes-$etcd"
if [ -e "$stamp" ]; then
	exit 0
fi

if ! command -v micromamba >/dev/null; then
	echo "install.sh: micromamba is needed to install Kubernetes and etcd; put it on PATH" >&2
	exit 1
fi

rm -rf "$prefix"
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
	"kubernetes-server=$kubernetes" "etcd=$etcd"
touch "$stamp"
